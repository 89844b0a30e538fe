// Bounds the unpacking that follows a stop, since a few bytes that were already taken can stand for gigabytes.
import { NEWLINE } from "../../util/bytes.js";

/** Far more than a pipe's ordinary data comes to. */
const [MAX_BYTES, MAX_LINES, MAX_RECORDS] = [2 ** 25, 1_000_000, 100_000];

/** What a file still holds is safe there. What a pipe gave is not, so it is unpacked unless there is too much. */
export class Drain {
  /** Set once some of a pipe has been given up, which must not pass for a clean end. */
  lostInput = false;
  readonly #stop: AbortSignal;
  readonly #live: boolean;
  #bytes = 0;
  #lines = 0;
  #stoppedAt: number | undefined;

  constructor(stop: AbortSignal, live: boolean) {
    this.#stop = stop;
    this.#live = live;
  }

  /** Like `spend`. Each line takes time, even a blank one. */
  spendText(text: Uint8Array, position: number): void {
    if (this.#stop.aborted) for (const byte of text) if (byte === NEWLINE) this.#lines++;
    this.spend(text.length, position);
  }

  /** Counts bytes that were unpacked when `position` records had been cut, and throws if that must end. */
  spend(bytes: number, position: number): void {
    if (!this.#stop.aborted) return;
    this.#stoppedAt ??= position;
    this.#bytes += bytes;
    const isLittle = this.#bytes <= MAX_BYTES && this.#lines <= MAX_LINES && position - this.#stoppedAt <= MAX_RECORDS;
    if (this.#live && isLittle) return;
    this.lostInput = this.#live;
    throw new Error("it was stopped with too much still to unpack, so the rest was not read");
  }
}
