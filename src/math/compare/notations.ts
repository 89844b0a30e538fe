// Answers whose notation matters as much as their value: options, words, number bases, ratios and times.
import { isInteger, type Node, type NodeOf, number, operation } from "../nodes.js";
import { show } from "../show.js";
import type { Context } from "./context.js";

export function letterOf(node: Node): string | undefined {
  if (node.kind === "choice") return node.letter;
  return (node.kind === "symbol" || node.kind === "constant") && /^[A-Za-e]$/.test(node.name)
    ? node.name.toUpperCase()
    : undefined;
}

export function sameChoice(answer: Node, reference: Node, context: Context): boolean {
  const [ours, theirs] = [letterOf(answer), letterOf(reference)];
  if (ours !== undefined && theirs !== undefined) return context.decide("the option's letter", ours === theirs);
  const [ourContent, theirContent] = [answer, reference].map((node) => (node.kind === "choice" ? node.items[0] : node));
  return ourContent !== undefined && theirContent !== undefined && context.same(ourContent, theirContent);
}

/** A short word may have been read as a product of its letters. */
export function sameWords(answer: Node, reference: Node, context: Context): boolean {
  const [ours, theirs] = [answer, reference].map((node) => {
    const text = node.kind === "words" ? essence(node.text) : show(node).replaceAll(" * ", "");
    return node.kind === "words" || /^\p{L}+$/u.test(text) ? text.toLowerCase().replaceAll(" ", "") : undefined;
  });
  return context.decide("the words", ours !== undefined && ours === theirs);
}

/** Without the subject that the question gave: "the series diverges" is "divergent". */
function essence(text: string): string {
  return text
    .replace(/^(?:it|limit|series|sequence|integral|function|quadrant) (?:is )?(?=.)| (?:function|quadrant)$/, "")
    .replace(/verg(?:es|ent)$/, "verges")
    .replace(/(?<=\d)[ ^{]*(?:st|nd|rd|th)\b.*/, "");
}

/** The digits must agree. Converting would reward repeating the number that the problem asked to convert. */
export function sameBased(answer: Node, reference: Node, context: Context): boolean {
  const [ours, theirs] = [answer, reference].map((node) =>
    (node.kind === "based" ? node.digits : show(node).replaceAll(" * ", "").toUpperCase()).replace(/^0+(?=\w)/, ""),
  );
  const sameBase = answer.kind !== "based" || reference.kind !== "based" || answer.base === reference.base;
  return context.decide("digits and base", sameBase && ours === theirs);
}

/** Minutes since midnight or noon, if it is written as a time of day. */
function minutesOf(node: Node): number | undefined {
  const [, hours, minutes] = node.kind === "ratio" ? (/^(\d\d?):([0-5]\d)$/.exec(show(node)) ?? []) : [];
  return Number(hours) <= 24 ? Number(hours) * 60 + Number(minutes) : undefined;
}

/** Compares a time that has a.m. or p.m. with another. */
export function sameTime(marked: NodeOf<"quantity">, other: Node): boolean {
  const clock = (node: Node): number | undefined => (isInteger(node) ? Number(show(node)) * 60 : minutesOf(node));
  if (other.kind === "quantity" && other.unit !== marked.unit) return false;
  const [ours, theirs] = [clock(marked.items[0]), clock(other.kind === "quantity" ? other.items[0] : other)];
  if (ours === undefined || theirs === undefined) return false;
  return ours === theirs || (ours % 720) + (marked.unit === "pm" ? 720 : 0) === theirs;
}

export function sameRatio(answer: Node, reference: Node, context: Context): boolean {
  // 4:30 is not 2:15.
  const [ourTime, theirTime] = [minutesOf(answer), minutesOf(reference)];
  if (ourTime !== undefined && theirTime !== undefined) return context.decide("the time of day", ourTime === theirTime);
  const [ours, theirs] = [answer, reference].map((node) => {
    const [first, ...others] = node.kind === "ratio" ? node.items : [node, number("1")];
    return others.map((other) => operation("div", first as Node, other));
  }) as [Node[], Node[]];
  return context.decide("the ratio", context.inOrder(ours, theirs));
}
