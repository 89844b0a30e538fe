// Finds the one number that a solution to a word problem commits to.
import { type Box, findBoxes } from "./boxes.js";
import { findNumbers, type PlainNumber, plainText, sameNumber } from "./plain-number.js";
import { lastTagged } from "./tags.js";

export type FinalNumber = { number: string } | { number?: undefined; why: string };

/** A statement is read this far. Its length then cannot cost time, nor hide a second guess nearby. */
const STATEMENT_LENGTH = 600;
const HEDGED: FinalNumber = { why: "several different numbers are offered" };

const USUAL_ENDING = /\n(?<!\bor ?\n)(?:####|A:) (-?\d+(?:\.\d+)?)$/g;
const STATEMENT = /#{4}|^A:|\b[Aa](?:nswer|NSWER)(?:\*\*)?(?: is\b| ?[:=])/gm;
/** What may stand between a marker and its number. */
const LEAD_IN =
  /^(?:[\s:*_$€£¥₹\\=~≈"`]|\b(?:about|approximately|exactly|therefore|thus|then|just|USD|Rs\.?|[a-z] ?=))*$/i;
const ONLY_A_JOINT = /^(?:[\s,;&/*$€£\\%–-]|\b(?:and|to|maybe|perhaps|possibly)\b)*$/i;
const ALTERNATIVE = /\b(?:or|maybe|perhaps|possibly|alternatively)\b/i;
const ARITHMETIC = /^[\s$\\]*(?:[-+*/×÷^x(!]|times|cdot|div|sqrt)[\s$\\(]*$/;
const SENTENCE_END = /[.!?](?=[\s*"]|$)|\n/;

/** The last commitment counts: `####`, a box, an answer tag or "the answer is". Failing those, the closing sentence. */
export function committedNumber(text: string, prompt: () => string, cutOff: boolean): FinalNumber {
  const marked = markedNumber(text);
  if (marked !== undefined) return marked;
  return cutOff ? { why: "cut off before a final answer" } : closingNumber(text, prompt());
}

export function markedNumber(text: string): FinalNumber | undefined {
  // Most solutions end in a line such as "#### 18", which makes searching the rest needless.
  USUAL_ENDING.lastIndex = Math.max(0, text.length - 20);
  const usual = USUAL_ENDING.exec(text)?.[1];
  if (usual !== undefined) return { number: usual };
  const boxes = text.includes("\\") ? findBoxes(text) : [];
  const box = boxes.at(-1);
  const tag = lastTagged(text, "answer");
  const stated = lastStated(text, Math.max(box?.end ?? 0, tag?.end ?? 0), STATEMENT);
  if (stated !== undefined) return stated;
  if (box !== undefined && (tag === undefined || box.start > tag.start)) return boxedNumber(text, boxes);
  if (tag === undefined) return undefined;
  if (tag.content === undefined) return { why: "the answer tag is not closed" };
  return lastStated(tag.content, 0, STATEMENT) ?? closingNumber(tag.content, "");
}

/** The number after the last `####`. */
export function hashedNumber(text: string): FinalNumber {
  return lastStated(text, 0, /#{4}/g) ?? { why: "no number after ####" };
}

export function lastNumber(text: string): FinalNumber {
  const number = findNumbers(plainText(text)).at(-1);
  return number === undefined ? { why: "no number" } : { number: number.text };
}

/** The only number in a short text such as a box or a reference, units aside. */
export function soleNumber(text: string): FinalNumber {
  const plain = plainText(text.slice(text.lastIndexOf("=") + 1).replace(/(?<=[a-z}])\^\{?[23]\}?/g, ""));
  if (/\\(?:sqrt|pi|pm|[gln]eq?)|[√π±<>≤≥≠]|\d!|\bnot\b/.test(plain)) return { why: "not a plain number" };
  const [first, ...others] = findNumbers(text.includes("=") && ALTERNATIVE.test(text) ? plainText(text) : plain);
  if (first === undefined) return { why: "no number" };
  return others.length === 0 ? { number: first.text } : HEDGED;
}

function lastStated(text: string, from: number, marker: RegExp): FinalNumber | undefined {
  const ends: number[] = [];
  marker.lastIndex = from;
  while (marker.test(text)) ends.push(marker.lastIndex);
  let limit = text.length;
  for (let end = ends.pop(); end !== undefined; limit = end, end = ends.pop()) {
    const statement = text.slice(end, Math.min(limit, end + STATEMENT_LENGTH));
    const read = statedNumber(statement, text[end - 1] === "#");
    if (read === undefined) continue;
    const before = read.number === undefined ? undefined : ends.at(-1);
    return before !== undefined && offersOther(text.slice(before, end), read) ? HEDGED : read;
  }
  return undefined;
}

function statedNumber(statement: string, afterHashes: boolean): FinalNumber | undefined {
  const text = plainText(statement);
  // Markdown numbers its headings: "#### 2. Add the rest", with the working below.
  if (afterHashes && /^[ *]*\d+[.)] +\**[A-Z].*\n\s*\S/.test(text)) return undefined;
  const numbers = findNumbers(text);
  const first = numbers[0];
  if (first === undefined || !LEAD_IN.test(text.slice(0, first.start))) return undefined;

  let index = 0;
  const gap = (): string => text.slice(numbers[index]?.end, numbers[index + 1]?.start);
  const more = (): boolean => index + 1 < numbers.length;
  // "9 * 13 = 117" states its result.
  while (more() && (ARITHMETIC.test(gap()) || /^[\s)]*=[\s$\\]*$/.test(gap()))) index++;
  if (index > 0 && !text.slice(numbers[index - 1]?.end, numbers[index]?.start).includes("=")) return HEDGED;
  const chosen = numbers[index] as PlainNumber;
  return isHedged(text, chosen, numbers.slice(index + 1)) ? HEDGED : { number: chosen.text };
}

/** Whether one of the numbers that follow is offered as an alternative to the chosen one. */
function isHedged(text: string, chosen: PlainNumber, following: PlainNumber[]): boolean {
  const other = following.find((number) => !sameNumber(number.text, chosen.text));
  if (other === undefined) return false;
  const before = following[following.indexOf(other) - 1] ?? chosen;
  return joinsAlternatives(text.slice(before.end, other.start));
}

function joinsAlternatives(between: string): boolean {
  if (between.length > 60) return false;
  if (ONLY_A_JOINT.test(between)) return !between.includes("\n\n");
  return ALTERNATIVE.test(between);
}

/** Whether the text between two markers, such as " 5 or the answer is", leaves the earlier number standing. */
function offersOther(between: string, last: FinalNumber): boolean {
  if (between.length > 100) return false;
  const [earlier] = findNumbers(between);
  if (earlier === undefined || sameNumber(earlier.text, last.number ?? "")) return false;
  const joint = between.slice(earlier.end);
  return ALTERNATIVE.test(joint) || /^[ ,;]*#{4}$/.test(joint);
}

function boxedNumber(text: string, boxes: Box[]): FinalNumber {
  const box = boxes.at(-1) as Box;
  if (box.content === undefined) return { why: "the last box is not closed" };
  const read = soleNumber(box.content);
  if (read.number === undefined) return read;

  let next = box;
  for (const earlier of boxes.slice(0, -1).reverse()) {
    if (!joinsAlternatives(plainText(text.slice(earlier.end, next.start)).replaceAll("\n", " "))) break;
    if (!sameNumber(soleNumber(earlier.content ?? "").number ?? "", read.number)) return HEDGED;
    next = earlier;
  }
  const after = plainText(text.slice(box.end, box.end + STATEMENT_LENGTH));
  const chosen = { text: read.number, start: 0, end: 0 };
  return ALTERNATIVE.test(after) && isHedged(after, chosen, findNumbers(after)) ? HEDGED : read;
}

function closingNumber(completion: string, prompt: string): FinalNumber {
  const tail = plainText(completion.slice(-STATEMENT_LENGTH)).replace(/<<[^<>]*>>/g, "");
  const sentences = tail.split(new RegExp(`(?<=${SENTENCE_END.source})`)).filter((part) => /[\p{L}\d]/u.test(part));
  // A pleasantry may follow the conclusion.
  const closing = sentences.slice(-2);
  const index = closing.findLastIndex((sentence) => /\d/.test(sentence));
  const sentence = closing[index]?.trim();
  if (sentence === undefined || closing.slice(index).some((part) => /\?|\bnot\b|n't\b/.test(part))) {
    return { why: "no final answer is stated" };
  }
  if (/[a-z] [a-z]/i.test(sentence) && plainText(prompt).includes(sentence)) return { why: "the prompt is repeated" };

  const result = sentence.slice(sentence.lastIndexOf("=") + 1);
  const numbers = findNumbers(result);
  const bold = numbers.filter(({ start }) => result.slice(0, start).split("**").length % 2 === 0);
  // "She earns $18 in 2 days": the number that the prompt did not give is the one worked out.
  const given = new Set(findNumbers(plainText(prompt)).map((number) => number.text));
  const fresh = numbers.filter((number) => !given.has(number.text));
  const chosen =
    bold.at(-1) ?? (result === sentence ? fresh.at(-1) : undefined) ?? numbers.at(result === sentence ? -1 : 0);
  if (chosen === undefined) return { why: "no final answer is stated" };

  const hedged = numbers.some((number, at) => {
    const previous = numbers[at - 1];
    if (previous === undefined || (number !== chosen && previous !== chosen)) return false;
    const between = result.slice(previous.end, number.start);
    return !sameNumber(previous.text, number.text) && (joinsAlternatives(between) || ARITHMETIC.test(between));
  });
  const secondThought = /^\W*(?:or|maybe|perhaps)\b/i.test(sentence) && sentences.length > 1;
  return hedged || secondThought ? HEDGED : { number: chosen.text };
}
