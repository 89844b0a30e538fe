// How long to wait before asking a server again.
const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 30_000;
/** A server that asks for more is asked again after this, so that a wrong header cannot stall a run. */
const LONGEST_RETRY_AFTER_MS = 300_000;

/** Doubles with each failure, and is never less than the server asked for. Jitter keeps callers from returning at once. */
export function backoffMs(failures: number, retryAfterMs = 0, random = Math.random): number {
  const ceiling = Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), LONGEST_DELAY_MS);
  return Math.max(ceiling / 2, Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS)) + (random() * ceiling) / 2;
}

/** `Retry-After` is a number of seconds or a date. */
export function retryAfterMs(header: string | string[] | undefined, now = Date.now()): number | undefined {
  const text = [header].flat()[0]?.trim() ?? "";
  const wait = /^\d+(\.\d+)?$/.test(text) ? Number(text) * 1000 : Date.parse(text) - now;
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}
