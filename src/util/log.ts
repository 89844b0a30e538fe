/** Where anything that is not data goes. */
export interface Log {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

/** Says yes the first `atFirst` times, and then once a second: enough to notice a new fault days into a run. */
export function occasionally(atFirst = 20): () => boolean {
  let count = 0;
  let lastAt = 0;
  return () => {
    if (++count > atFirst && performance.now() - lastAt < 1000) return false;
    lastAt = performance.now();
    return true;
  };
}
