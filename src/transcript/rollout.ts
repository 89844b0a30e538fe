// Gives a rollout its transcript, which is read once and only when asked for.
import type { Rollout, RolloutRecord, Transcript, TranscriptSettings } from "../model/rollout.js";
import { readTranscript, type TranscriptOptions } from "./read.js";
import type { ParsedTranscript } from "./transcript.js";

class Transcriber {
  readonly #record: RolloutRecord;
  readonly #settings: TranscriptSettings;
  #parsed: ParsedTranscript | undefined;

  constructor(record: RolloutRecord, settings: TranscriptSettings) {
    this.#record = record;
    this.#settings = settings;
  }

  get transcript(): Transcript {
    return this.read().toJSON();
  }

  read(options?: TranscriptOptions): ParsedTranscript {
    if (options !== undefined) return readTranscript(this.#record, { ...this.#settings, ...options });
    this.#parsed ??= readTranscript(this.#record, this.#settings);
    return this.#parsed;
  }
}

/** A rollout as built-ins get it. */
export function transcribed(record: RolloutRecord, settings: TranscriptSettings = {}): Rollout {
  return Object.assign(new Transcriber(record, settings), record);
}

/** For built-ins, which need more of it than plug-ins are promised. */
export function transcriptOf(rollout: Rollout, options?: TranscriptOptions): ParsedTranscript {
  return (rollout as Rollout & Transcriber).read(options);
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
