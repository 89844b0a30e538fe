const ORIGIN = Number(process.hrtime.bigint()) / 1e6 - performance.now();

/** Milliseconds on a clock that never steps, and reads the same on every thread. */
export function now(): number {
  return ORIGIN + performance.now();
}
