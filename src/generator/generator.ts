// A model server as an input: prompts go to it, and its completions come back as rollouts.

import { setMaxListeners } from "node:events";
import type { Endpoint } from "../endpoint/endpoint.js";
import { type PlainOptions, type PlainRecord, plainRecords } from "../io/read/plain-records.js";
import type { BatchInput, CutOptions, Input } from "../io/read/readers.js";
import type { Batch, Refused } from "../model/batch.js";
import { groupKey } from "../model/group-key.js";
import { unjoinedNote } from "../records/references.js";
import { messageOf } from "../util/errors.js";
import { Slots } from "../util/slots.js";
import { Produced } from "./produced.js";
import type { Prompt, PromptReader } from "./prompt.js";
import { SampledGroup } from "./sampled-group.js";
import { Sampler, type SamplerOptions } from "./sampler.js";

interface GeneratorOptions extends SamplerOptions {
  reading: PlainOptions;
  reader: PromptReader;
  /** Throws for a prompt whose rollouts would be rejected, before any are paid for. */
  check(prompt: Prompt): void;
}

/** If this many prompts fail before the server has taken any, the fault is not in the prompts. */
const MAX_FAILURES_FROM_START = 20;
const MAX_LOGGED_ABORTS = 20;
/** If this many groups each repeat one completion before any varies, the server is probably not sampling. */
const UNIFORM_GROUPS_TO_WARN = 3;

export class GeneratorInput implements BatchInput {
  readonly name: string;
  readonly live = true;
  readonly #prompts: Input;
  readonly #endpoint: Endpoint;
  readonly #options: GeneratorOptions;
  readonly #produced: Produced;
  readonly #sampler: Sampler;
  readonly #cancel = new AbortController();
  /** For each group name under way, the end of the last prompt to use it. */
  readonly #latest = new Map<string, Promise<void>>();
  #fatal: unknown;
  #failedPrompts = 0;
  #uniformGroups = 0;
  #anyVaried = false;
  #aborted = { prompts: 0, rollouts: 0, first: "" };

  constructor(prompts: Input, endpoint: Endpoint, options: GeneratorOptions) {
    this.name = prompts.name;
    this.#prompts = prompts;
    this.#endpoint = endpoint;
    this.#options = options;
    this.#produced = new Produced(prompts.name);
    setMaxListeners(0, this.#cancel.signal);
    this.#sampler = new Sampler(endpoint, options, {
      cancel: this.#cancel.signal,
      room: () => this.#produced.room(),
      halt: (cause) => this.#halt(cause),
    });
  }

  async *batches({ stop, batchBytes }: CutOptions): AsyncGenerator<Batch | Refused> {
    stop.addEventListener("abort", () => this.#cancel.abort());
    void this.#sampleAll().finally(() => this.#produced.end());
    try {
      yield* this.#produced.batches(batchBytes);
    } finally {
      this.#cancel.abort();
      await this.#endpoint.close();
    }
    if (this.#fatal !== undefined) throw this.#fatal;
  }

  /** For the summary. */
  notes(): string[] {
    const { requests, retried } = this.#sampler;
    const { rollouts, first } = this.#aborted;
    const { unjoined } = this.#options.reader;
    const aliases = this.#options.reader.aliasesUsed().map((alias) => alias.replace("=", " from "));
    return [
      ...(aliases.length > 0 ? [`Read ${aliases.join(", ")}.`] : []),
      ...(unjoined > 0 ? [unjoinedNote(`${unjoined} of the prompts`)] : []),
      `Requests to the generator: ${requests}, of which ${retried} failed and were tried again.`,
      ...(rollouts > 0 ? [`Rollouts aborted and unscored: ${rollouts}, first with: ${first}`] : []),
    ];
  }

  async #sampleAll(): Promise<void> {
    const { signal } = this.#cancel;
    const { concurrency, maxLineBytes, reading } = this.#options;
    const slots = new Slots(concurrency);
    let position = 0;
    try {
      for await (const source of oneByOne(plainRecords([this.#prompts], { ...reading, stop: signal }))) {
        await this.#produced.room();
        if (signal.aborted) break;
        const prompt = this.#read(source, position++);
        if (prompt === undefined) continue;
        await slots.take();
        void this.#start(new SampledGroup(prompt, source, this.#produced, maxLineBytes), source).finally(() =>
          slots.give(),
        );
      }
    } catch (error) {
      // The prompts under way are still good.
      this.#fatal ??= error;
    }
    await Promise.all(this.#latest.values());
  }

  #read({ value, text, line, fault }: PlainRecord, position: number): Prompt | undefined {
    try {
      if (fault !== undefined) throw new Error(fault);
      const prompt = this.#options.reader.read(value, position);
      this.#options.check(prompt);
      return prompt;
    } catch (error) {
      this.#produced.reject(line, messageOf(error), text());
      return undefined;
    }
  }

  /** Prompts that name the same group are sampled side by side, but enter the pipeline one after the other. */
  #start(group: SampledGroup, { line }: PlainRecord): Promise<void> {
    const key = groupKey(group.prompt);
    const turn = Promise.resolve(this.#latest.get(key)).then(() => group.release());
    const end: Promise<void> = Promise.all([turn, this.#sampler.sample(group)])
      .then(() => {
        const outcome = group.conclude();
        if (outcome === "open" && this.#latest.get(key) !== end) group.mark();
        this.#watchVariety(group);
        this.#report(group, outcome === "rejected", line);
      })
      .catch((error) => this.#halt(error))
      .finally(() => this.#latest.get(key) === end && this.#latest.delete(key));
    this.#latest.set(key, end);
    return end;
  }

  #watchVariety({ filled, varied }: SampledGroup): void {
    this.#anyVaried ||= varied;
    if (this.#anyVaried || filled < 2 || ++this.#uniformGroups !== UNIFORM_GROUPS_TO_WARN) return;
    this.#options.log.warn(
      "each group so far repeats one completion, so all are flat; check --temperature, and that the server samples",
    );
  }

  #report({ failures }: SampledGroup, rejected: boolean, line: number): void {
    const [failure] = failures.values();
    if (failure === undefined) return;
    if (!rejected) {
      this.#aborted.rollouts += failures.size;
      this.#aborted.first ||= failure.message;
      if (++this.#aborted.prompts <= MAX_LOGGED_ABORTS) {
        this.#options.log.warn(
          `${this.name}, line ${line}: ${failures.size} of its rollouts aborted: ${failure.message}`,
        );
      }
    }
    if (this.#endpoint.accepted || failure.kind === "too_long" || ++this.#failedPrompts < MAX_FAILURES_FROM_START)
      return;
    this.#halt(new Error(`the server has failed ${this.#failedPrompts} prompts and taken none: ${failure.message}`));
  }

  #halt(cause: unknown): void {
    this.#fatal ??= cause;
    this.#cancel.abort();
  }
}

async function* oneByOne<Item>(batches: AsyncIterable<Item[]>): AsyncGenerator<Item> {
  for await (const batch of batches) yield* batch;
}
