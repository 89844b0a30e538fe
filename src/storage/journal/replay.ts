import type { DurableUploads } from "./durable-uploads.js";
import type { Entry } from "./entry.js";

/** Each stretch costs a checkpoint. */
const STRETCH_BYTES = 2 ** 20;

/** Feeds in the entries that were there when this process took over, a stretch at a time. */
export class Replay {
  readonly #durable: DurableUploads;
  #entries: Entry[] = [];
  #bytes = 0;
  #restoring: Promise<void> = Promise.resolve();
  #ended = false;

  constructor(durable: DurableUploads) {
    this.#durable = durable;
  }

  /** One may come after `end`, if the last process dropped the rest while they were being read. */
  async add(entry: Entry): Promise<void> {
    this.#entries.push(entry);
    this.#bytes += entry.records.bytes.length;
    if (this.#bytes > STRETCH_BYTES || this.#ended) await this.#restore();
  }

  /** `offset` is past the last that it could have held. */
  async end(offset: number): Promise<void> {
    this.#ended = true;
    await this.#restore();
    this.#durable.restored(offset);
  }

  #restore(): Promise<void> {
    const entries = this.#entries;
    [this.#entries, this.#bytes] = [[], 0];
    if (entries.length > 0) this.#restoring = this.#restoring.then(() => this.#durable.restore(entries));
    return this.#restoring;
  }
}
