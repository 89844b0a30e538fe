// Turns one record of the prompts file into all that its rollouts have in common.

import { isMessage } from "../model/messages.js";
import type { Plan, References } from "../model/plan.js";
import { FIELD_NAMES } from "../model/plan.js";
import type { Message, Rollout } from "../model/rollout.js";
import { adviseMap, FieldFinder } from "../records/fields.js";
import { readRecord } from "../records/read-record.js";
import { ReferenceJoiner } from "../records/references.js";
import { toolsIn } from "../records/tools.js";
import { RecordError } from "../util/errors.js";
import { isObject, type Json, type JsonObject, kindOf, valueAt } from "../util/json.js";

export interface Prompt extends Omit<Rollout, "prompt"> {
  prompt: string | Message[];
  tools: JsonObject[] | undefined;
  /** How many completions it gets. */
  size: number;
  /** Its place among the file's records, from 0. */
  position: number;
}

const GENERATED = { completion: "completion", finish_reason: "finish_reason", completion_tokens: "completion_tokens" };

/** What else a rollout may get from its request. */
export const FROM_SERVER = ["completion_ids", "logprobs", "prompt_ids", "model", "generator_error"];

/** How sampled rollouts are read. Their fields are under the standard names, and no alias may stand in for one. */
export const SAMPLED_MAP: Plan["map"] = {
  ...GENERATED,
  // Each is a whole attempt, whatever trajectory its prompt came from.
  trajectory: "id",
  prompt: "prompt",
  reference: "reference",
  metadata: "metadata",
};

export const MAX_GROUP_SIZE = 2 ** 16;

export class PromptReader {
  /** Prompts that the references file does not have. */
  unjoined = 0;
  readonly #finder: FieldFinder;
  readonly #standard = new FieldFinder(SAMPLED_MAP);
  readonly #groupSize: number;
  readonly #joiner: ReferenceJoiner | undefined;

  constructor(map: Plan["map"], groupSize: number, references?: References) {
    this.#finder = new FieldFinder({ ...map, ...GENERATED });
    this.#groupSize = groupSize;
    this.#joiner = references && new ReferenceJoiner(references, { ...map, ...GENERATED });
  }

  aliasesUsed(): string[] {
    return this.#finder.aliasesUsed();
  }

  /** `standIn` is the prompt of a record that has none. */
  read(given: Json, position: number, standIn?: string): Prompt {
    if (!isObject(given)) throw new RecordError(`expected a JSON object, found ${kindOf(given)}`);
    const record = this.#finder.respelt(given);
    if (record.type === "group_end") throw new RecordError("a group_end marker is not a prompt");
    const joined = this.#joiner?.join(record);
    if (joined === record) this.unjoined++;
    const fields = this.#withStandardNames(joined ?? record);
    fields.prompt ??= withoutCompletion(valueAt(record, this.#finder.conversation.split(".")));
    // MATH and the sets that follow it.
    fields.prompt ??= typeof record.problem === "string" ? record.problem : standIn;
    // Not a hash of the prompt, as it is for rollouts: each line is a sampling of its own.
    fields.group ??= fields.id ?? position;
    const { rollouts, size = this.#groupSize } = readRecord({ ...fields, completion: "" }, position, this.#standard);
    const rollout = rollouts[0] as Rollout;
    const { prompt } = rollout;
    if (prompt === undefined) throw new RecordError(`no prompt: ${adviseMap("prompt", record)}`);
    if (prompt.length === 0) throw new RecordError("the prompt is empty");
    if (size > MAX_GROUP_SIZE) throw new RecordError(`a group cannot have more than ${MAX_GROUP_SIZE} rollouts`);
    return { ...rollout, prompt, tools: toolsIn(fields.tools), fields, size, position };
  }

  /** A field that is in the way, such as a data set's own `completion`, gains the prefix `input_`. */
  #withStandardNames(record: JsonObject): JsonObject {
    const found = this.#finder.find(record);
    const fields = { ...record };
    const setAside = (name: string): void => {
      let freeName = name;
      while (Object.hasOwn(fields, freeName)) freeName = `input_${freeName}`;
      if (fields[name] !== undefined && fields[name] !== null) fields[freeName] = fields[name];
      delete fields[name];
    };
    for (const name of FIELD_NAMES) {
      const generated = name in GENERATED;
      if (generated || found[name].name !== name) setAside(name);
      if (!generated && found[name].value !== undefined) fields[name] = found[name].value;
    }
    for (const name of FROM_SERVER) setAside(name);
    // Mapped to another field, it must not be read as the task later.
    if (found.task.value === undefined) setAside("data_source");
    return fields;
  }
}

/** A conversation that ends with the assistant's turn is an example, and that turn is what is to be sampled. */
function withoutCompletion(messages: Json | undefined): Json | undefined {
  if (!Array.isArray(messages)) return messages ?? undefined;
  return messages.slice(0, messages.findLastIndex((turn) => !isMessage(turn) || turn.role !== "assistant") + 1);
}
