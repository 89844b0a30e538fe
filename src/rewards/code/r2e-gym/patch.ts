import { fencedBlocks } from "../fences.js";

const START = /^(?:diff --git |--- \S.*\n\+\+\+ \S)/m;
const FILE = /^\+\+\+ (?:b\/)?(\S+)/gm;

/** The last fenced diff with those before it that change other files, else a bare one, perhaps in `<patch>` tags. */
export function patchIn(text: string): string | undefined {
  // A line of context begins with a space, so only a fence that is not indented closes a diff.
  const fenced = fencedBlocks(text, 0).flatMap(({ code }) => fromItsStart(code) ?? []);
  if (fenced.length === 0) return fromItsStart(withinPatchTags(text));
  const changed = new Set<string>();
  const parts: string[] = [];
  for (const diff of fenced.reverse()) {
    const files = [...diff.matchAll(FILE)].map(([, name = ""]) => name).filter((name) => name !== "/dev/null");
    // An earlier diff of the same file is a draft, and so is all that came before it.
    if (files.some((file) => changed.has(file))) break;
    for (const file of files) changed.add(file);
    parts.unshift(diff);
  }
  return parts.join("");
}

function fromItsStart(text: string): string | undefined {
  const start = text.search(START);
  return start < 0 ? undefined : `${text.slice(start)}\n`;
}

function withinPatchTags(text: string): string {
  const end = text.lastIndexOf("</patch>");
  const start = text.lastIndexOf("<patch>", end);
  return end < 0 || start < 0 ? text : text.slice(start + "<patch>".length, end).replace(/\n$/, "");
}
