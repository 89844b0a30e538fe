import type { Rollout } from "../../model/rollout.js";
import { isObject, type Json } from "../../util/json.js";
import { referenceText } from "../reading/reference.js";

/** How many of a completion's last code points verl searches. */
export const WINDOW = 300;

export const NOT_TEXT = "verl compares text, so a reference that is not text never matches";

/** The reference, untrimmed. It may be the whole of a verl dataset's `reward_model` column. */
export function verlReference(reference: Json | undefined, rollout: Rollout): { text: string; isText: boolean } {
  const value = isObject(reference) && "ground_truth" in reference ? reference.ground_truth : reference;
  const checked = referenceText(value, rollout);
  return typeof value === "string" ? { text: value, isText: true } : { text: checked, isText: isObject(value) };
}

/** What `\boxed{` encloses at an index, if it is there and closes. Unlike in LaTeX, escaped braces count. */
export function boxAt(text: string, index: number): string | undefined {
  if (index < 0 || !text.startsWith("\\boxed{", index)) return undefined;
  const start = index + "\\boxed{".length;
  for (let at = start, depth = 1; at < text.length; at++) {
    if (text[at] === "{") depth++;
    else if (text[at] === "}" && --depth === 0) return text.slice(start, at);
  }
  return undefined;
}

export type Rewrite = readonly [from: string, to: string];

export function deletions(...parts: string[]): Rewrite[] {
  return parts.map((part) => [part, ""]);
}

/** Applies each rewrite to the result of the one before, so their order matters. */
export function rewritten(text: string, rewrites: readonly Rewrite[]): string {
  return rewrites.reduce((result, [from, to]) => (result.includes(from) ? result.split(from).join(to) : result), text);
}
