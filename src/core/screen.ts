/** Longer only if an earlier batch is stuck. The retries are then scored, which costs time and changes nothing. */
const MOST_WAIT_MS = 1000;

/** Shared memory in which the main thread tells a worker which of a batch's records are wanted, once it has seen them. */
export type Screen = Int32Array;

export function newScreen(records: number): Screen {
  return new Int32Array(new SharedArrayBuffer(4 * (1 + records)));
}

export function decide(screen: Screen, unwantedLines: number[]): void {
  for (const line of unwantedLines) screen[1 + line] = 1;
  Atomics.store(screen, 0, 1);
  Atomics.notify(screen, 0);
}

export function waitForDecision(screen: Screen): void {
  Atomics.wait(screen, 0, 0, MOST_WAIT_MS);
}

export function isUnwanted(screen: Screen | undefined, line: number): boolean {
  return screen?.[1 + line] === 1;
}
