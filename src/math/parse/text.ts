import {
  COMMAND_LETTERS,
  COMMAND_SIGNS,
  IGNORED_COMMANDS,
  plainSigns,
  STYLE_COMMANDS,
  TEXT_COMMANDS,
} from "./symbols.js";

/** Text without what only changes its look, for answers that cannot be parsed. Braces stay, since they group. */
export function normalisedText(text: string): string {
  const unwrapped = plainSigns(text).replace(/\\([A-Za-z]+) ?\{([^{}\\]*)\}/g, (whole, name, inner) =>
    TEXT_COMMANDS.has(name) || STYLE_COMMANDS.has(name) ? ` ${inner} ` : whole,
  );
  return unwrapped
    .replace(/\\([A-Za-z]+|[\s\S])/g, (whole, name) => {
      const isLook = IGNORED_COMMANDS.has(name) || name === " ";
      return isLook ? " " : (COMMAND_SIGNS.get(name) ?? COMMAND_LETTERS.get(name) ?? whole);
    })
    .replace(/(?<![A-Za-z\\])[A-Z][a-z]{2,}/g, (word) => word.toLowerCase())
    .replace(/[\s~$]+/g, " ")
    .replace(/(?<!\d) | (?!\d)/g, "")
    .replace(/,?&(?:if|for)?/g, "&")
    .replace(/([_^])\{(\w)\}(?!\d)/g, "$1$2")
    .replace(/\.$/, "");
}
