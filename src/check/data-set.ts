// Reads every prompt for what needs no scoring, and keeps a sample of each task for the rest.

import type { Prompt, PromptReader } from "../generator/prompt.js";
import type { PlainRecord } from "../io/read/plain-records.js";
import { conversationText } from "../model/messages.js";
import type { RubricSpec } from "../model/plan.js";
import { DISTINGUISHING, MISSING_AS_TEXT, noReference } from "../records/fields.js";
import { meanTheSame } from "../report/audit/agreement.js";
import { router } from "../rewards/router.js";
import { RecordError } from "../util/errors.js";
import { fnv1a, hashText, hashValue } from "../util/hash.js";
import type { JsonObject } from "../util/json.js";
import { isAbsent, isObject, type Json } from "../util/json.js";
import { acceptedBy } from "./answers.js";
import { type Case, type Place, shownReference } from "./problems.js";

const STAND_IN = "Solve the problem that you were given.";

export interface Sampled extends Place {
  prompt: Prompt;
  rank: number;
}

/** Of a prompt's first occurrence. */
interface Seen extends Place {
  hash: string;
  shown: string | undefined;
}

export class TaskPrompts {
  readonly name: string | null;
  readonly rubric: number;
  count = 0;
  readonly empty: Case[] = [];
  readonly conflicting: Case[] = [];
  readonly size: number;
  readonly #seen = new Map<string, Seen>();
  #sample: Sampled[] = [];
  /** Kept apart, since they are tried only if the rubric needs no references. */
  readonly withoutReference: Sampled[] = [];

  constructor(name: string | null, rubric: number, size: number) {
    this.name = name;
    this.rubric = rubric;
    this.size = size;
  }

  /** Of those that have a reference. It is the same on every run, and in the order of the input. */
  get sample(): Sampled[] {
    this.#trim();
    return this.#sample.toSorted((a, b) => a.prompt.position - b.prompt.position);
  }

  get isSampled(): boolean {
    return this.#seen.size > this.size || this.withoutReference.length === this.size;
  }

  add(prompt: Prompt, place: Place, record: JsonObject): void {
    this.count++;
    const key = identityOf(prompt);
    const sampled = { ...place, prompt, rank: fnv1a(key) };
    const { id, reference } = prompt;
    if (isEmpty(reference)) {
      const detail = reference === undefined ? noReference(record) : "the reference is empty";
      this.empty.push({ ...place, id, detail });
      if (this.withoutReference.length < this.size) this.withoutReference.push(sampled);
      return;
    }
    const accepted = acceptedBy(prompt).sort();
    const own = {
      ...place,
      hash: accepted.length > 0 ? hashText(accepted.join("\n")) : hashValue(reference),
      shown: shownReference(reference),
    };
    const first = this.#seen.get(key) ?? own;
    if (first === own) this.#seen.set(key, own);
    else if (first.hash === own.hash || isRespelt(first.shown, own.shown)) return;
    else {
      const where = `${first.file === place.file ? "" : `${first.file}, `}line ${first.line}`;
      this.conflicting.push({
        ...place,
        id,
        reference: own.shown,
        detail: `${where} has ${JSON.stringify(first.shown)}`,
      });
    }
    if (this.#sample.push(sampled) > 2 * this.size) this.#trim();
  }

  #trim(): void {
    this.#sample = this.#sample.sort((a, b) => a.rank - b.rank).slice(0, this.size);
  }
}

export class DataSet {
  count = 0;
  withoutPrompt = 0;
  readonly unreadable: Case[] = [];
  readonly tasks = new Map<string | undefined, TaskPrompts>();
  readonly #reader: PromptReader;
  readonly #route: (task: string | undefined) => number;
  readonly sizes: number[];

  /** `sizes` are those of a task's sample, for each rubric. */
  constructor(reader: PromptReader, rubrics: RubricSpec[], sizes: number[]) {
    this.#reader = reader;
    this.#route = router(rubrics.map(({ task }) => task));
    this.sizes = sizes;
  }

  add({ file, line, value, fault }: PlainRecord): void {
    try {
      if (fault !== undefined) throw new RecordError(fault);
      const prompt = this.#reader.read(value, this.count, STAND_IN);
      if (prompt.prompt === STAND_IN) this.withoutPrompt++;
      const rubric = this.#route(prompt.task);
      const task =
        this.tasks.get(prompt.task) ?? new TaskPrompts(prompt.task ?? null, rubric, this.sizes[rubric] as number);
      this.tasks.set(prompt.task, task);
      task.add(prompt, { file, line }, value as JsonObject);
    } catch (error) {
      if (!(error instanceof RecordError)) throw error;
      this.unreadable.push({ file, line, detail: error.message });
    }
    this.count++;
  }
}

/** The same words about another picture, or with other options or tools, are another prompt. */
function identityOf({ prompt, fields, reference }: Prompt): string {
  if (prompt === STAND_IN) return hashValue([reference]);
  const isPart = (name: string): boolean =>
    /^(?:choices|options|tools)$/.test(name) || (DISTINGUISHING.test(name) && !/^(?:uid|group)/i.test(name));
  const words = conversationText(prompt).trim().replace(/\s+/g, " ");
  // A message may hold a picture beside its words.
  const hasOnlyWords = typeof prompt === "string" || prompt.every(({ content }) => typeof content === "string");
  return hashValue([
    hasOnlyWords ? words : prompt,
    Object.fromEntries(Object.entries(fields).filter(([name]) => isPart(name))),
  ]);
}

/** Such as 0.5 and 1/2. Long references that only begin alike are not. */
function isRespelt(a = "", b = ""): boolean {
  return a !== b && meanTheSame(a, b);
}

function isEmpty(reference: Json | undefined): boolean {
  if (typeof reference === "string") return reference.trim() === "" || MISSING_AS_TEXT.test(reference.trim());
  if (Array.isArray(reference)) return reference.length > 0 && reference.every(isEmpty);
  return isObject(reference) ? Object.keys(reference).length === 0 : isAbsent(reference);
}
