import { fencedBlocks, lastBlock } from "../fences.js";

const START = /^(?:diff --git |--- \S.*\n\+\+\+ \S)/m;

/** The last fenced diff, else a bare one, which may be in `<patch>` tags. */
export function patchIn(text: string): string | undefined {
  // A line of context begins with a space, so only a fence that is not indented closes a diff.
  const diffs = fencedBlocks(text, 0).filter(({ code }) => START.test(code));
  const from = lastBlock(diffs, ["diff", "patch", "udiff"]) ?? diffs.at(-1)?.code ?? lastTagged(text);
  const start = from.search(START);
  return start < 0 ? undefined : `${from.slice(start)}\n`;
}

function lastTagged(text: string): string {
  const end = text.lastIndexOf("</patch>");
  const start = text.lastIndexOf("<patch>", end);
  return end < 0 || start < 0 ? text : text.slice(start + "<patch>".length, end).replace(/\n$/, "");
}
