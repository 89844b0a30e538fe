// Tells a marker that is part of code, or that is only being spoken of, from one that is meant.

const RUN = /`{3,}|~{3,}/g;
/** Longer fences count as this long, which bounds how often a text is searched. */
const LONGEST_FENCE = 6;
const LANGUAGE = /[ \t]{0,9}[\w+#.-]{1,40}[ \t]{0,9}\r?\n/y;
const CLOSES = /(?<=\n[ \t]{0,40}[`~]{3,12})(?!\w)|(?=[ \t]{0,9}(?:[\r\n<]|$))/y;

function matchesAt(pattern: RegExp, text: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(text);
}

/**
 * The end of the fenced block whose opening line is `start` to `body`. One that is still open at the next opening is
 * no block, or it would take in the markers between the two.
 */
export function fenceEnd(text: string, start: number, body: number): number | undefined {
  const fence = /^[`~]+/.exec(text.slice(start, Math.min(body, start + LONGEST_FENCE)))?.[0] ?? "";
  RUN.lastIndex = body;
  for (let run = RUN.exec(text); run !== null; run = RUN.exec(text)) {
    if (!run[0].startsWith(fence)) continue;
    if (matchesAt(LANGUAGE, text, RUN.lastIndex)) return undefined;
    if (matchesAt(CLOSES, text, RUN.lastIndex)) return RUN.lastIndex;
  }
  return undefined;
}

/** Tokens that prose about language models spells out, and that HTML shares. */
const WORDLIKE = /^(?:<(?:\/?s|[be]os|pad|PAD)>|\[(?:EOS|PAD|INST)\]|<\|endoftext\|>)$/;
const GOES_ON = / ?[a-z]|[,.)]/y;
const OPENS_SPAN = /(?<=(?:^|[\s([*])`[^\s`]{0,40})/y;
const CLOSES_SPAN = /[^\s`]{0,40}`(?!`)/y;
/** After anything else, the first quote closes one thing and the second opens another. */
const OPENS_QUOTE = /(?<=(?:^|[\s([{=,*])['"])/y;

/** Whether the marker from `start` to `end` stands in quotes or backticks, or is a word in a sentence. */
export function isMentioned(text: string, start: number, end: number): boolean {
  if (/[a-z,] $|\($/i.test(text.slice(Math.max(0, start - 2), start))) {
    if (WORDLIKE.test(text.slice(start, end)) && matchesAt(GOES_ON, text, end)) return true;
  }
  if (text[end] === text[start - 1] && matchesAt(OPENS_QUOTE, text, start)) return true;
  return matchesAt(CLOSES_SPAN, text, end) && matchesAt(OPENS_SPAN, text, start);
}

const FENCE_OR_TAG = /(?<![`~])(?:`{3,}|~{3,})[^\n`]{0,60}\n|<[^\s<>]{1,40}>/g;

/** The text with the tags in its code made harmless, for rewards that count tags. */
export function withoutTagsInCode(text: string): string {
  const disarmed = (start: number, end: number): string => text.slice(start, end).replaceAll("<", "‹");
  let [result, from] = ["", 0];
  FENCE_OR_TAG.lastIndex = 0;
  for (let found = FENCE_OR_TAG.exec(text); found !== null; found = FENCE_OR_TAG.exec(text)) {
    const [start, after] = [found.index, FENCE_OR_TAG.lastIndex];
    const mention = isMentioned(text, start, after) ? after : undefined;
    const end = text[start] === "<" ? mention : fenceEnd(text, start, after);
    if (end === undefined) continue;
    result += text.slice(from, start) + disarmed(start, end);
    from = FENCE_OR_TAG.lastIndex = end;
  }
  return result + text.slice(from);
}
