/** Longer only if an earlier batch is stuck. The retries are then scored, which costs time and changes nothing. */
const MOST_WAIT_MS = 1000;

/** Shared memory in which the main thread tells a worker which of a batch's records are wanted, once it has seen them. */
export type SkipMask = Int32Array;

export function newSkipMask(records: number): SkipMask {
  return new Int32Array(new SharedArrayBuffer(4 * (1 + records)));
}

export function decide(skipMask: SkipMask, unwantedLines: number[]): void {
  for (const line of unwantedLines) skipMask[1 + line] = 1;
  Atomics.store(skipMask, 0, 1);
  Atomics.notify(skipMask, 0);
}

export function waitForDecision(skipMask: SkipMask): void {
  Atomics.wait(skipMask, 0, 0, MOST_WAIT_MS);
}

export function isSkipped(skipMask: SkipMask | undefined, line: number): boolean {
  return skipMask?.[1 + line] === 1;
}
