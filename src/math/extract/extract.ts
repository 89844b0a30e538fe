// Finds the answer that a completion commits to. Every step works from the end, on a bounded stretch of text.
import { endsInEnglish, inEnglish, languagesOf } from "../languages.js";
import { contains } from "../nodes.js";
import { Reading } from "../reading.js";
import { boxedAnswer } from "./boxed.js";
import { closingAnswer } from "./closing.js";
import { ADMITS_ERROR, RECONSIDERS } from "./cues.js";
import { type Found, HEDGED, isEcho, isOption, type Wanted, WINDOW, withoutStruckOut } from "./found.js";
import { cuedAnswer, hashedAnswer, hasNamedParts } from "./stated.js";
import { lastTagged, type Tagged } from "./tags.js";

/** A completion up to this long may be nothing but its answer. */
const BARE_LENGTH = 300;

/**
 * `text` has had its reasoning removed. The last box, `####` or answer tag counts. Words count where there is none of
 * those, or where they take it back.
 */
export function extractAnswer(text: string, wanted: Wanted): Found {
  const boxed = boxedAnswer(text, wanted);
  const tag = lastTagged(text, "answer", boxed?.end);
  const isTagged = tag !== undefined && !isEcho(text, tag.start, tag.end, wanted);
  const marked = isTagged ? { found: taggedAnswer(text, tag, wanted), end: tag.end } : boxed;
  const afterHashes = hashedAnswer(text, marked?.end ?? 0, wanted);
  // A stray heading does not displace a box.
  const hashed = marked === undefined || /^\W{0,2}\d/.test(afterHashes?.found.answer ?? "0") ? afterHashes : undefined;

  const standing = hashed?.found ?? marked?.found;
  if (standing === undefined) return inWords(text, wanted);
  return correction(text, standing, hashed?.start ?? marked?.end ?? 0, wanted) ?? standing;
}

export function boxedOnly(text: string, wanted: Wanted): Found {
  return boxedAnswer(text, wanted)?.found ?? { why: "no box", silent: true };
}

export function hashedOnly(text: string, wanted: Wanted): Found {
  return hashedAnswer(text, 0, wanted)?.found ?? { why: "no answer after ####", silent: true };
}

/** A new answer after the completion has gone back on the one that ends at `from`. */
function correction(text: string, standing: Found, from: number, wanted: Wanted): Found | undefined {
  if (text.length - from < 12) return undefined;
  const rest = text.slice(from, from + WINDOW);
  // A boxed count along the way gives way to a final one.
  const final = /^\d+$/.test(standing.answer ?? "") ? /final answer is \**(\d+)\**\.?$/.exec(rest)?.[1] : undefined;
  if (final !== undefined && final !== standing.answer) return cuedAnswer(text, from, wanted);
  // The letter of a boxed value may follow it.
  const letter =
    /answer/i.test(rest) && !isOption(standing.answer) && wanted.kind() === "option"
      ? cuedAnswer(text, from, wanted)
      : undefined;
  if (isOption(letter?.answer)) return letter;
  const doubt = rest.search(RECONSIDERS);
  if (doubt < 0) return undefined;
  const cued = cuedAnswer(text, from + doubt, wanted);
  if (cued !== undefined || !ADMITS_ERROR.test(rest)) return cued;
  const closing = closingAnswer(text.slice(from + doubt), wanted);
  return closing.answer === undefined ? undefined : closing;
}

function taggedAnswer(text: string, { start, content }: Tagged, wanted: Wanted): Found {
  if (content === undefined) return { why: "the answer tag is not closed" };
  const before = text.slice(Math.max(0, start - BARE_LENGTH), start);
  const previous = /<\/answer>[\s,]*(?:(?:or|and)\s+)?$/.test(before) ? lastTagged(before, "answer") : undefined;
  if (previous !== undefined && previous.content?.trim() !== content.trim()) return HEDGED;
  const inside = { ...wanted, cutOff: false };
  const isWhole =
    wanted.kind() === "words" && /^[^\n]{1,80}$/.test(content.trim()) && !/\b(?:answer|is|are)\b|\*\*/i.test(content);
  if (isWhole) return { answer: content.trim(), source: "the answer tag" };
  const found = hashedAnswer(content, 0, inside)?.found ?? inWords(content.trim(), inside);
  if (found.answer !== undefined) return { answer: found.answer, source: "the answer tag" };
  // Whatever else is there may still be the reference's very text.
  return found === HEDGED || content.trim() === "" ? found : { answer: content.trim(), source: "the answer tag" };
}

function inWords(reply: string, asked: Wanted): Found {
  const written = withoutStruckOut(reply);
  const [text, wanted] = endsInEnglish(written) ? [written, asked] : translated(written, asked);
  const cued = cuedAnswer(text, 0, wanted);
  if (cued !== undefined) return cued;
  if (text.length <= BARE_LENGTH && !wanted.cutOff && hasNamedParts(text.trim()))
    return { answer: text.trim().replace(/[,;]?\n/g, ", "), source: "the whole completion" };
  return isBareAnswer(text.trim(), wanted)
    ? { answer: text.trim(), source: "the whole completion" }
    : closingAnswer(text, wanted);
}

/** The prompt is translated too, so that what merely repeats it is still seen to. */
function translated(text: string, wanted: Wanted): [string, Wanted] {
  const ending = text.slice(-240);
  const spoken = languagesOf(/[^\0-~]/.test(ending) ? `${wanted.prompt().slice(-160)} ${ending}` : ending);
  const english = (whole: string, reach: number): string =>
    whole.slice(0, -reach) + inEnglish(whole.slice(-reach), wanted.kind() === "words", spoken);
  let asked: string | undefined;
  const prompt = (): string => (asked ??= english(wanted.prompt(), 4 * WINDOW));
  return [english(text, WINDOW), { ...wanted, prompt, translated: spoken.length > 0 }];
}

function isBareAnswer(text: string, wanted: Wanted): boolean {
  if (text.length > BARE_LENGTH || wanted.cutOff || /\n|[?]/.test(text) || isEcho(text, 0, text.length, wanted))
    return false;
  const node = new Reading(text, "reference").nodes[0];
  if (node === undefined || /(?<![\\a-z])(?!or |and )[a-z]{2,} +\$?\d/i.test(text)) return false;
  return !contains(
    node,
    (part) => part.kind === "words" && (wanted.kind() !== "words" || part.text.split(" ").length > 3),
  );
}
