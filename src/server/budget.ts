import { HttpError } from "./errors.js";

/** What a waiting request costs beside its body. */
const REQUEST_BYTES = 16_384;
/** A request larger than this cannot take the last quarter, so that large ones never shut out the small. */
const SMALL_BYTES = 2 ** 18;

/** The memory that requests hold, from their first byte to their reply. It is what turns overload into 429s. */
export class Budget {
  used = 0;
  readonly #most: number;

  constructor(most: number) {
    this.#most = most;
  }

  /** Only bytes that have come are charged, so announcing a body and never sending it takes nothing from others. */
  open(announced: number): Charge {
    this.require(announced + REQUEST_BYTES, announced);
    const charge = new Charge(this);
    charge.force(REQUEST_BYTES);
    return charge;
  }

  require(more: number, requestBytes: number): void {
    if (this.used + more <= this.#most * (requestBytes > SMALL_BYTES ? 0.75 : 1) || this.used === 0) return;
    throw new HttpError(429, "too many requests are waiting; try again, or raise server.max_buffered_bytes");
  }
}

/** One request's part of the budget. */
export class Charge {
  readonly #budget: Budget;
  #bytes = 0;

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  add(bytes: number): void {
    if (this.#budget.used > this.#bytes) this.#budget.require(bytes, this.#bytes + bytes);
    this.force(bytes);
  }

  /** For memory that it is too late to refuse. A negative number gives some back. */
  force(bytes: number): void {
    this.#bytes += bytes;
    this.#budget.used += bytes;
  }

  release(): void {
    this.force(-this.#bytes);
  }
}
