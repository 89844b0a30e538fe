// Follows how many of a run's latest rollouts were unscored, on the routes that can only answer with a number.

export const WINDOW = 200;
export const MOST_UNSCORED = 100;
/** A server that is not ready gets no more requests, so it must become ready again by itself. */
const UNREADY_MS = 60_000;

export class UnscoredWindow {
  readonly #latest = new Array<boolean>(WINDOW).fill(false);
  #unscored = 0;
  #lastAt = 0;

  add(isUnscored: boolean): void {
    this.#unscored += Number(isUnscored) - Number(this.#latest.shift());
    this.#latest.push(isUnscored);
    if (isUnscored) this.#lastAt = performance.now();
  }

  get overflows(): boolean {
    return this.#unscored > MOST_UNSCORED;
  }

  get overflowsNow(): boolean {
    return this.overflows && performance.now() - this.#lastAt < UNREADY_MS;
  }
}
