import type { EndpointFailure } from "../endpoint/failure.js";
import type { PlainRecord } from "../io/read/plain-records.js";
import type { Generated } from "../records/choice.js";
import { stringifyExactly } from "../util/json.js";
import { completionTooLong } from "./choices.js";
import type { Produced } from "./produced.js";
import type { Prompt } from "./prompt.js";
import type { Order } from "./sampler.js";

/** One prompt's rollouts, on their way to the pipeline. */
export class SampledGroup implements Order {
  readonly prompt: Prompt;
  refusal?: EndpointFailure;
  /** By index, the rollouts that got no completion, and why. */
  readonly failures = new Map<number, EndpointFailure>();
  filled = 0;
  /** Whether any two of its completions differ. */
  varied = false;
  #first: string | undefined;
  readonly #source: PlainRecord;
  readonly #produced: Produced;
  readonly #maxLineBytes: number;
  /** Its records, until `release`. */
  #held: string[] | undefined = [];

  constructor(prompt: Prompt, source: PlainRecord, produced: Produced, maxLineBytes: number) {
    this.prompt = prompt;
    this.#source = source;
    this.#produced = produced;
    this.#maxLineBytes = maxLineBytes;
  }

  fill(index: number, generated: Generated): void {
    const text = this.#record(index, generated);
    if (Buffer.byteLength(text) > this.#maxLineBytes) {
      this.fail([index], completionTooLong(this.#maxLineBytes));
      return;
    }
    this.filled++;
    if (!this.varied) {
      const completion = stringifyExactly(generated.completion);
      this.#first ??= completion;
      this.varied = completion !== this.#first;
    }
    this.#send(text);
  }

  fail(indexes: number[], failure: EndpointFailure): void {
    for (const index of indexes) this.failures.set(index, failure);
  }

  /** Lets its records out, now that no earlier group of the same name can take them for its own. */
  release(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const text of held) this.#send(text);
  }

  /** Accounts for the rollouts that failed, and says how. Only a stopped run leaves a group `open`. */
  conclude(): "rejected" | "closed" | "open" {
    if (this.refusal !== undefined && this.filled === 0) {
      this.#produced.reject(this.#source.line, this.refusal.message, this.#source.text());
      return "rejected";
    }
    for (const [index, { message }] of this.failures) {
      this.#send(this.#record(index, { completion: "", finish_reason: "abort", generator_error: message }));
    }
    return this.filled + this.failures.size === this.prompt.size ? "closed" : "open";
  }

  /** Closes it as it stands. */
  mark(): void {
    const { group, task, step } = this.prompt;
    this.#send(stringifyExactly({ type: "group_end", group, task, step }));
  }

  #record(index: number, generated: Generated): string {
    return stringifyExactly({ ...this.prompt.fields, id: `${this.prompt.id}-${index}`, ...generated });
  }

  #send(text: string): void {
    if (this.#held === undefined) this.#produced.add(text, this.#source.line);
    else this.#held.push(text);
  }
}
