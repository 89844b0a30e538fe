// Gives a rollout its transcript, which is read once and only when asked for.
import type { Rollout, RolloutRecord, Transcript, TranscriptSettings } from "../model/rollout.js";
import { readTranscript, type TranscriptOptions } from "./read.js";
import type { ParsedTranscript } from "./transcript.js";

/** A rollout as built-ins get it. */
export class TranscribedRollout implements Rollout {
  readonly id: Rollout["id"];
  readonly group: Rollout["group"];
  readonly task: Rollout["task"];
  readonly step: Rollout["step"];
  readonly prompt: Rollout["prompt"];
  readonly completion: Rollout["completion"];
  readonly reference: Rollout["reference"];
  readonly finish_reason: Rollout["finish_reason"];
  readonly completion_tokens: Rollout["completion_tokens"];
  readonly metadata: Rollout["metadata"];
  readonly fields: Rollout["fields"];
  readonly #settings: TranscriptSettings;
  #parsed: ParsedTranscript | undefined;

  constructor(record: RolloutRecord, settings: TranscriptSettings = {}) {
    this.id = record.id;
    this.group = record.group;
    this.task = record.task;
    this.step = record.step;
    this.prompt = record.prompt;
    this.completion = record.completion;
    this.reference = record.reference;
    this.finish_reason = record.finish_reason;
    this.completion_tokens = record.completion_tokens;
    this.metadata = record.metadata;
    this.fields = record.fields;
    this.#settings = settings;
  }

  get transcript(): Transcript {
    return this.read().toJSON();
  }

  read(options?: TranscriptOptions): ParsedTranscript {
    if (options !== undefined) return readTranscript(this, { ...this.#settings, ...options });
    this.#parsed ??= readTranscript(this, this.#settings);
    return this.#parsed;
  }
}

/** For built-ins, which need more of it than plug-ins are promised. */
export function transcriptOf(rollout: Rollout, options?: TranscriptOptions): ParsedTranscript {
  return (rollout as TranscribedRollout).read(options);
}

/** With unknown fields on it too. What other terms and a whole group's members share is copied, in case it is changed. */
export function forPlugin(rollout: Rollout): Rollout {
  const copy = <Value>(value: Value): Value => (typeof value === "object" ? structuredClone(value) : value);
  const { prompt, completion, reference, metadata } = rollout;
  const copies = {
    prompt: copy(prompt),
    completion: copy(completion),
    reference: copy(reference),
    metadata: copy(metadata),
  };
  let transcript: Transcript | undefined;
  const get = (): Transcript => (transcript ??= copy(rollout.transcript));
  return Object.defineProperty({ ...rollout.fields, ...rollout, ...copies }, "transcript", { get, enumerable: false });
}
