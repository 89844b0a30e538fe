export interface Box {
  /** Where the command starts, and just past where its argument ends. */
  start: number;
  end: number;
  /** `undefined` if the box never closes. */
  content: string | undefined;
}

/** `\boxed`, `\fbox` or `\framebox`. Leading with the letters that they share lets the search skip ahead. */
const BOX = /box(?:(?<=\\box)ed|(?<=\\f(?:rame)?box))(?![a-zA-Z])/g;
const BARE_ARGUMENT = /[^\s$\\][^\s$]*|\\[a-zA-Z][^\s$]*/y;

/** The outermost boxes of a text, in order. An unclosed box is listed, and boxes after it still count. */
export function findBoxes(text: string, from = 0): Box[] {
  const boxes: Box[] = [];
  let closers: Map<number, number> | undefined;
  BOX.lastIndex = from;
  while (BOX.test(text)) {
    let open = BOX.lastIndex;
    let start = open - "\\fbox".length;
    while (text[start] !== "\\") start--;
    while (text[open] === " ") open++;
    if (text[open] !== "{") {
      const bare = bareBox(text, start, BOX.lastIndex, open);
      if (bare !== undefined) boxes.push(bare);
      BOX.lastIndex = bare?.end ?? open;
      continue;
    }
    const close = closers === undefined ? closingBrace(text, open) : (closers.get(open) ?? -1);
    if (close < 0) {
      // Searching to the end again for every unclosed box would take quadratic time.
      closers ??= matchBraces(text, open);
      boxes.push({ start, end: open + 1, content: undefined });
      continue;
    }
    boxes.push({ start, end: close + 1, content: text.slice(open + 1, close) });
    BOX.lastIndex = close + 1;
  }
  return boxes;
}

/** `\boxed 5`, as some of MATH's solutions write it. */
function bareBox(text: string, start: number, commandEnd: number, argument: number): Box | undefined {
  if (argument === commandEnd) return undefined;
  BARE_ARGUMENT.lastIndex = argument;
  const content = BARE_ARGUMENT.exec(text)?.[0];
  // A word after the command is prose about boxes.
  if (content === undefined || /^[a-z]{2}/i.test(content)) return undefined;
  return { start, end: argument + content.length, content: content.replace(/(?:\\[)\]])?[.,]?$/, "") };
}

/** The index of the brace that closes the one at `open`, or -1. Escaped braces are text. */
function closingBrace(text: string, open: number): number {
  let depth = 0;
  for (let at = open, end = text.length; at < end; at++) {
    const char = text[at];
    if (char === "\\") at++;
    else if (char === "{") depth++;
    else if (char === "}" && --depth === 0) return at;
  }
  return -1;
}

function matchBraces(text: string, from: number): Map<number, number> {
  const closers = new Map<number, number>();
  const opened: number[] = [];
  for (let at = from; at < text.length; at++) {
    const char = text[at];
    if (char === "\\") at++;
    else if (char === "{") opened.push(at);
    else if (char === "}" && opened.length > 0) closers.set(opened.pop() as number, at);
  }
  return closers;
}
