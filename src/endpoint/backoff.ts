// How long to wait before asking a server again.
const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 30_000;
/** A server that asks for more is asked again after this, so that a wrong header cannot stall a run. */
export const LONGEST_RETRY_AFTER_MS = 300_000;

/** Doubles with each failure, and is never less than the server asked for. Jitter keeps callers from returning at once. */
export function backoffMs(failures: number, retryAfterMs = 0, random = Math.random): number {
  const ceiling = Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), LONGEST_DELAY_MS);
  return Math.max(ceiling / 2, Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS)) + (random() * ceiling) / 2;
}

type Headers = Record<string, string | string[] | undefined>;

const NUMBER = /^\d+(\.\d+)?$/;
/** Gemini sends no header, and says it in its message or in the error's details. */
const WAIT_IN_BODY = /(?:retry in |retryDelay\W+)(\d+(?:\.\d+)?)(ms|s)\b/i;

/** The wait that a reply asks for. `Retry-After` is a number of seconds or a date. */
export function retryAfterMs(headers: Headers, body: string, now = Date.now()): number | undefined {
  const [exact = "", text = ""] = ["retry-after-ms", "retry-after"].map((name) => [headers[name]].flat()[0]?.trim());
  const [, amount, unit] = WAIT_IN_BODY.exec(body) ?? [];
  const wait = [
    NUMBER.test(exact) ? Number(exact) : Number.NaN,
    NUMBER.test(text) ? Number(text) * 1000 : Date.parse(text) - now,
    Number(amount) * (unit === "ms" ? 1 : 1000),
  ].find((ms) => !Number.isNaN(ms));
  return wait === undefined ? undefined : Math.max(wait, 0);
}
