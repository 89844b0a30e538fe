export interface Fenced {
  /** In lower case, and empty if the fence names none. */
  language: string;
  code: string;
}

/** As in CommonMark. A fence in a docstring is indented further. */
export const FENCE_SLACK = 3;

const OPENING = /^(`{3,}|~{3,})[ \t]*([\w+#.-]*)/;
/** Models also open a fence at the end of a sentence. */
const OPENING_LATE = /(?<=^[^`]*)(`{3,})([\w+#.-]*)$/;

/**
 * The fenced blocks of Markdown. One that never closes runs to the end. `slack` is how much further a closing fence may
 * be indented than its opening one, and a fence beyond that is part of the code.
 */
export function fencedBlocks(text: string, slack: number): Fenced[] {
  const lines = text.split("\n");
  const blocks: Fenced[] = [];
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] as string;
    const [, fence, language = ""] = openingOf(line.trim()) ?? [];
    if (fence === undefined) continue;
    const indent = indentOf(line);
    const start = at + 1;
    at = findFrom(lines, start, (next) => indentOf(next) <= indent + slack && closes(next.trim(), fence));
    const code = lines.slice(start, at);
    if (at === lines.length) {
      // Or it closes on its last line of code.
      at = findFrom(lines, start, (next) => next.trimEnd().endsWith(fence));
      if (at < lines.length)
        code.splice(at - start, code.length, (lines[at] as string).trimEnd().slice(0, -fence.length));
    }
    blocks.push({ language: language.toLowerCase(), code: dedented(code) });
    // Looking for a closing fence again would take quadratic time.
    if (code.length > at - start) break;
  }
  return blocks;
}

function findFrom(lines: string[], start: number, holds: (line: string) => boolean): number {
  let at = start;
  while (at < lines.length && !holds(lines[at] as string)) at++;
  return at;
}

function dedented(lines: string[]): string {
  const least = lines.reduce((low, line) => (line.trim() === "" ? low : Math.min(low, indentOf(line))), Infinity);
  return lines.map((line) => (least === 0 ? line : line.slice(least))).join("\n");
}

function openingOf(line: string): RegExpExecArray | null {
  const opening = OPENING.exec(line);
  if (opening === null) return OPENING_LATE.exec(line.slice(-40));
  // With more backticks it is code within a sentence.
  return line.includes("`", opening[0].length) ? null : opening;
}

function indentOf(line: string): number {
  return line.length - line.trimStart().length;
}

/** The fence may be longer than it was, and be followed by anything but a language. */
function closes(line: string, fence: string): boolean {
  return line.startsWith(fence) && /^[`~]*(?![\w`~])/.test(line.slice(fence.length));
}
