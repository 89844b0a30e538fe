import { plainSigns } from "../parse/symbols.js";
import type { Found } from "./found.js";

const SIGN = String.raw`(?<![\w)\]}%])-(?:\\?\$)?`;
const DIGITS = String.raw`(?:\d{1,3}(?:(?:,|\{,\})\d{3}){1,20}(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+`;
const NUMBER = new RegExp(String.raw`\\[dt]?frac\{\d+\}\{\d+\}|(?:${SIGN})?(?:${DIGITS})(?:\/\d+|[eE][-+]?\d+)?`, "g");

/** The last number, whatever is said about it. */
export function lastNumber(text: string): Found {
  const answer = plainSigns(text).match(NUMBER)?.at(-1);
  return answer === undefined ? { why: "no number", silent: true } : { answer, source: "the last number" };
}
