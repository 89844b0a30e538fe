const BUFFER_BYTES = 2 ** 20;
const MAX_FREE = 64;

/** A buffer that several batches lie in. It is reused once its borrower and all who share it have released it. */
export interface Loan {
  buffer: Buffer;
  /** Returns the release of one more user. */
  share(): () => void;
  release(): void;
}

/** Shared buffers, reused because the garbage collector is slow to free memory that several threads have seen. */
export class SharedBuffers {
  readonly #free: Buffer[] = [];

  take(atLeast = 0): Buffer {
    const index = this.#free.findLastIndex((buffer) => buffer.length >= atLeast);
    if (index >= 0) return this.#free.splice(index, 1)[0] as Buffer;
    // A larger one takes the place of one that is too small, so their number stays that of the batches in flight.
    this.#free.pop();
    let size = BUFFER_BYTES;
    while (size < atLeast) size *= 2;
    return Buffer.from(new SharedArrayBuffer(size));
  }

  lend(atLeast = 0): Loan {
    const buffer = this.take(atLeast);
    let users = 1;
    const release = (): void => {
      if (--users === 0) this.give(buffer);
    };
    const share = (): typeof release => {
      users++;
      return release;
    };
    return { buffer, share, release };
  }

  give(buffer: Buffer): void {
    if (this.#free.length < MAX_FREE) this.#free.push(buffer);
  }
}
