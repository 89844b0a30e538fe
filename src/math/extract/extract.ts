// Finds the answer that a completion commits to. Every step works from the end, on a bounded stretch of text.
import { Reading } from "../reading.js";
import { boxedAnswer } from "./boxed.js";
import { type Found, HEDGED, isEcho, RETRACTION, type Wanted } from "./found.js";
import { closingAnswer, cuedAnswer, hashedAnswer } from "./prose.js";
import { lastTagged, type Tagged } from "./tags.js";

/** A completion up to this long may be nothing but its answer. */
const BARE_LENGTH = 300;

/**
 * `text` has had its reasoning removed. The last box, `####` or answer tag counts. Words count where there is none of
 * those, or where they take it back.
 */
export function extractAnswer(text: string, wanted: Wanted): Found {
  const boxed = boxedAnswer(text, wanted);
  const tag = lastTagged(text, "answer");
  const tagIsLast = tag !== undefined && tag.start >= (boxed?.end ?? 0) && !isEcho(text, tag.start, tag.end, wanted);
  const marked = tagIsLast ? { found: taggedAnswer(text, tag, wanted), end: tag.end } : boxed;
  const afterHashes = hashedAnswer(text, marked?.end ?? 0, wanted);
  // A stray heading does not displace a box.
  const hashed = marked === undefined || /^\W{0,2}\d/.test(afterHashes?.found.answer ?? "0") ? afterHashes : undefined;

  const from = hashed?.start ?? marked?.end ?? 0;
  const standing = hashed?.found ?? marked?.found;
  if (standing === undefined) return inWords(text, wanted);
  const rest = text.length - from > 15 ? text.slice(from, from + 2000) : "";
  const retracted = rest.search(RETRACTION);
  return (retracted < 0 ? undefined : cuedAnswer(text, from + retracted, wanted)?.found) ?? standing;
}

export function boxedOnly(text: string, wanted: Wanted): Found {
  return boxedAnswer(text, wanted)?.found ?? { why: "no box" };
}

export function hashedOnly(text: string, wanted: Wanted): Found {
  return hashedAnswer(text, 0, wanted)?.found ?? { why: "no answer after ####" };
}

function taggedAnswer(text: string, { start, content }: Tagged, wanted: Wanted): Found {
  if (content === undefined) return { why: "the answer tag is not closed" };
  const before = text.slice(Math.max(0, start - BARE_LENGTH), start);
  const previous = /<\/answer>[\s,]*(?:(?:or|and)\s+)?$/.test(before) ? lastTagged(before, "answer") : undefined;
  if (previous !== undefined && previous.content?.trim() !== content.trim()) return HEDGED;
  const inside = { ...wanted, cutOff: false };
  const found = hashedAnswer(content, 0, inside)?.found ?? inWords(content.trim(), inside);
  if (found.answer !== undefined) return { answer: found.answer, source: "the answer tag" };
  // Whatever else is there may still be the reference's very text.
  return found === HEDGED || content.trim() === "" ? found : { answer: content.trim(), source: "the answer tag" };
}

function inWords(text: string, wanted: Wanted): Found {
  const cued = cuedAnswer(text, 0, wanted)?.found;
  if (cued !== undefined) return cued;
  const whole = text.trim();
  if (
    whole.length <= BARE_LENGTH &&
    !wanted.cutOff &&
    !/\n|[?]/.test(whole) &&
    !isEcho(whole, 0, whole.length, wanted)
  ) {
    const [node] = new Reading(whole, "reference").nodes;
    const hasWords = /(?<![\\a-z])[a-z]{2,} +\$?\d/i.test(whole) && node?.kind !== "list";
    if (
      node !== undefined &&
      !hasWords &&
      (node.kind !== "words" || (wanted.kind() === "words" && node.text.split(" ").length < 4))
    ) {
      return { answer: whole, source: "the whole completion" };
    }
  }
  return closingAnswer(text, wanted);
}
