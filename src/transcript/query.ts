// Finds where the prompt ends in a text that was decoded with its prompt and its special tokens.
import { normalised } from "../util/unicode.js";
import { type Match, markersFor } from "./markers.js";
import { roleNamed } from "./parts.js";

/** A shorter likeness to part of the prompt could be chance. */
const LEAST_OVERLAP = 12;
/** How many tokens a template may put between a prompt's own words and the model's header. */
const MOST_TOKENS = 8;

/**
 * The prompt may have been cut at either end to fit, lack its template, or be unknown. What comes back as the prompt
 * ends as the model saw it, since that says whether reasoning was opened.
 */
export function splitQuery(
  decoded: string,
  prompt: string | undefined,
): { prompt: string | undefined; completion: string } {
  if (prompt && decoded.startsWith(prompt) && headerEnd(decoded, prompt.length) === prompt.length) {
    return { prompt, completion: decoded.slice(prompt.length) };
  }
  const query = normalised(decoded);
  const found = prompt ? promptEnd(query, normalised(prompt)) : undefined;
  const end = found === undefined ? lastHeaderEnd(query) : headerEnd(query, found);
  const completion = query.slice(end).trimStart();
  return {
    prompt:
      prompt && !endsInHeader(query, end) ? prompt : query.slice(0, query.length - completion.length) || undefined,
    completion,
  };
}

function* markersIn(text: string, from = 0): Generator<Match> {
  const markers = markersFor();
  for (let match = markers.next(text, from, true); match; match = markers.next(text, match.end, true)) yield match;
}

function isModelsHeader({ marker, name }: Match): boolean {
  return marker.kind === "header" && roleNamed(marker.role ?? name ?? "") === "assistant";
}

/** Past the model's header, if only tokens lie between `from` and it. */
function headerEnd(query: string, from: number): number {
  let [at, count] = [from, 0];
  for (const match of markersIn(query.slice(0, from + 400), from)) {
    if (query.slice(at, match.start).trim() !== "" || count++ > MOST_TOKENS) break;
    if (isModelsHeader(match)) return match.end;
    if (!isFraming(match)) break;
    at = match.end;
  }
  return from;
}

function endsInHeader(query: string, end: number): boolean {
  const tail = query.slice(Math.max(0, end - 100), end);
  return tail !== "" && lastHeaderEnd(tail) === tail.length;
}

function lastHeaderEnd(query: string): number {
  let end = 0;
  for (const match of markersIn(query)) if (isModelsHeader(match)) end = match.end;
  return end;
}

function isFraming({ marker }: Match): boolean {
  return marker.kind === "end" || marker.kind === "ignored";
}

/** What a tokeniser may add, drop or garble on the way to tokens and back. */
function* unstableIn(text: string): Generator<[start: number, end: number]> {
  const blanks = function* (from: number, to: number): Generator<[number, number]> {
    for (const { index, 0: blank } of text.slice(from, to).matchAll(/[\s\uFFFD]+/g))
      yield [from + index, from + index + blank.length];
  };
  let at = 0;
  for (const match of markersIn(text)) {
    if (!isFraming(match)) continue;
    yield* blanks(at, match.start);
    yield [match.start, match.end];
    at = match.end;
  }
  yield* blanks(at, text.length);
}

function stable(text: string): string {
  let [kept, at] = ["", 0];
  for (const [start, end] of unstableIn(text)) [kept, at] = [kept + text.slice(at, start), end];
  return kept + text.slice(at);
}

function promptEnd(query: string, prompt: string): number | undefined {
  const [text, wanted] = [stable(query), stable(prompt)];
  const tail = overlap(wanted, text);
  if (tail >= Math.min(LEAST_OVERLAP, wanted.length)) return offsetIn(query, tail);
  // A system prompt may have been put before it, or its middle changed.
  const ending = wanted.slice(-4 * LEAST_OVERLAP);
  // Worked examples in the prompt may end as it does.
  const repeats = wanted.split(ending).length - 1;
  const pieces = ending.length >= LEAST_OVERLAP ? text.split(ending) : [];
  if (pieces.length > 1) {
    const passed = pieces.slice(0, Math.min(repeats, pieces.length - 1));
    return offsetIn(query, passed.join(ending).length + ending.length);
  }
  let head = 0;
  while (head < wanted.length && text[head] === wanted[head]) head++;
  return head >= LEAST_OVERLAP ? Math.max(offsetIn(query, head), lastHeaderEnd(query)) : undefined;
}

/** The length of the longest end of `first` that `second` begins with, in linear time. */
function overlap(first: string, second: string): number {
  const pattern = second.slice(0, first.length);
  const borders = new Int32Array(pattern.length);
  const extend = (matched: number, char: string | undefined): number => {
    let length = matched;
    while (length > 0 && char !== pattern[length]) length = borders[length - 1] as number;
    return char === pattern[length] ? length + 1 : 0;
  };
  for (let at = 1; at < pattern.length; at++) borders[at] = extend(borders[at - 1] as number, pattern[at]);
  let matched = 0;
  for (let at = 0; at < first.length; at++) matched = extend(matched, first[at]);
  return matched;
}

/** The place in `query` that has `count` characters before it, not counting the unstable ones. */
function offsetIn(query: string, count: number): number {
  let skipped = 0;
  for (const [start, end] of unstableIn(query)) {
    if (start - skipped >= count) break;
    skipped += end - start;
  }
  return count + skipped;
}
