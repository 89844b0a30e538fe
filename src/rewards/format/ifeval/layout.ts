// The markup that instructions ask for.
import { unlessFails } from "../../../util/errors.js";
import { strip } from "../../reading/python-text.js";

/** The trimmed parts between dividers, or `undefined` if two dividers have nothing between them. */
export function dividedBy(text: string, divider: string): string[] | undefined {
  const parts = text.split(divider).map((part) => part.trim());
  return parts.slice(1, -1).includes("") ? undefined : parts.filter((part) => part !== "");
}

export function placeholders(text: string): number {
  // An unclosed bracket matches too, or each one after it would search the line again.
  return (text.match(/\[[^\]\n]*\]?/g) ?? []).filter((found) => found.endsWith("]")).length;
}

export function hasPostscript(text: string, marker: string): boolean {
  if (marker === "p.s.") return /p\.\s?s\./.test(text);
  return marker === "p.p.s" ? /p\.\s?p\.\s?s/.test(text) : text.includes(marker);
}

/** It may be in a code fence. */
export function isJson(text: string): boolean {
  const bare = text.trim().replace(/^```(?:json)?|```$/gi, "");
  return unlessFails(() => JSON.parse(bare.trim())) !== undefined;
}

/** Headings such as "Section 2". */
export function sections(text: string, heading: string): number {
  return text.split(heading).filter((part, index) => index > 0 && /^\s?\p{Nd}/u.test(part)).length;
}

export function bullets(text: string): number {
  return text.split("\n").filter((line) => /^(?:-|\*[^*])/.test(line.trimStart())).length;
}

export function highlights(text: string): number {
  const spans = [/\*[^\n*]*\*/g, /\*\*[^\n*]*\*\*/g].flatMap((emphasis) => text.match(emphasis) ?? []);
  return spans.filter((span) => /[^\s*]/.test(span)).length;
}

export function hasTitle(text: string): boolean {
  return text.split("\n").some((line) => {
    const open = line.indexOf("<<");
    return open >= 0 && strip(line.slice(open, Math.max(line.lastIndexOf(">>"), open)), /[<>\s]/) !== "";
  });
}
