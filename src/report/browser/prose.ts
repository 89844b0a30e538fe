// A text with its math typeset, and its code left as it is.
import temml from "temml";
import type { Text } from "../shape.js";
import { counted } from "../words.js";
import { type Child, element } from "./dom.js";

const BRACED = String.raw`\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}`;
/** As in Pandoc, a dollar sign next to a space or before a digit is money. */
const SPECIAL = new RegExp(
  [
    "(?<block>```[^]*?```)",
    "(?<code>`[^`\\n]+`)",
    String.raw`\$\$(?<dollars>[^]{1,2000}?)\$\$\n?`,
    String.raw`\\\[(?<brackets>[^]{1,2000}?)\\\]\n?`,
    String.raw`\\\((?<parentheses>.{1,500}?)\\\)`,
    String.raw`(?<![\\\w])\$(?![\s$])(?<dollar>[^$\n]{1,500}?)(?<![\s\\])\$(?!\d)`,
    String.raw`(?<box>\\boxed${BRACED})`,
  ].join("|"),
  "g",
);

export function prose(className: string, text: Text): HTMLElement {
  return element("div", `prose ${className}`, ...typeset(text.start), gap(text), ...typeset(text.end));
}

export function verbatim(className: string, text: Text): HTMLElement {
  return element("pre", className, text.start, gap(text), text.end);
}

function gap({ omitted }: Text): Child {
  return omitted > 0 && element("span", "gap", `${counted(omitted, "character")} left out`);
}

function typeset(text: string): Child[] {
  const parts: Child[] = [];
  let end = 0;
  for (const { 0: source, index, groups = {} } of text.matchAll(SPECIAL)) {
    const display = groups.dollars ?? groups.brackets;
    const tex = display ?? groups.parentheses ?? groups.dollar ?? groups.box;
    parts.push(
      text.slice(end, index),
      tex === undefined ? element("code", "code", source) : math(tex, display !== undefined, source),
    );
    end = index + source.length;
  }
  return [...parts, text.slice(end)];
}

/** What cannot be typeset, or could hide some of itself, is shown as it was written. */
function math(tex: string, displayMode: boolean, source: string): Child {
  if (
    /(?<!\\)%|\\(?:[hv]?phantom|\w*color\w*|\w*lap|\w*def|\w*command|let|\w*ref|label|\w*kern|\w*skip|hspace)\b/.test(
      tex,
    )
  )
    return source;
  const made = element("span", displayMode ? "math display" : "math");
  made.title = source;
  try {
    temml.render(tex, made, { displayMode, throwOnError: true, maxSize: [20, 200] });
    return made;
  } catch {
    return source;
  }
}
