// A value that is followed by definitions, as in "2k, where k = x + 1".
import { contains, type Node, rewrite } from "../nodes.js";
import { show } from "../show.js";
import { parse, USUAL } from "./parse.js";

const DEFINITIONS = /,?(?:[\s$]|\\q?quad|\\[, ]){1,8}(?:\\text\{ ?(?:where|with) ?\}|(?:where|with)\b)(?=.{1,30}=)/;
const MAX_DEFINITIONS = 3;

export interface Defined {
  /** What stands before the definitions. */
  value: Node | undefined;
  /** The same with the definitions put into it. */
  substituted: Node | undefined;
  /** Whether they only abbreviate. "Where c = 0" restricts the value instead. */
  isAbbreviation: boolean;
}

export function readDefinitions(text: string): Defined | undefined {
  const [before = "", after, more] = text.split(DEFINITIONS, 3);
  if (after === undefined) return undefined;
  const given = parse(after, USUAL);
  const items = given?.kind === "list" && given.joint !== "or" ? given.items : [given];
  const value = parse(before, USUAL);
  const unread: Defined = { value, substituted: undefined, isAbbreviation: false };
  if (more !== undefined || items.length > MAX_DEFINITIONS) return unread;
  let substituted = value;
  let isAbbreviation = true;
  for (const item of items) {
    const [name, meaning] = item?.kind === "relation" && item.comparators.join() === "=" ? item.items : [];
    if (substituted === undefined || name?.kind !== "symbol" || meaning === undefined) return unread;
    const isUsed = (part: Node): boolean => part.kind === "symbol" && part.name === name.name;
    // Each use copies the definition, which bounds how large it may be.
    if (!contains(substituted, isUsed) || show(substituted).length * show(meaning).length > 20_000) return unread;
    substituted = rewrite(substituted, (part) => (isUsed(part) ? meaning : undefined));
    isAbbreviation &&= !/^[-\d. /()]+$|±/.test(show(meaning));
  }
  return { value, substituted, isAbbreviation };
}
