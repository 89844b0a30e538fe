// Removes or disarms the families' special tokens in a text.
import { groupBy } from "../util/lists.js";
import { THINK } from "./families.js";
import { isOrdinary, type Marker, markersFor, mayBeMarked } from "./markers.js";

/** The text as a trainer that skips special tokens decodes it. Reasoning that only tokens set apart gets tags. */
export function withoutSpecialTokens(text: string): string {
  if (!mayBeMarked(text)) return text;
  const markers = markersFor();
  let [bare, from] = ["", 0];
  let closer: string | undefined;
  for (let match = markers.next(text, 0); match !== undefined; match = markers.next(text, match.end)) {
    const { marker, name } = match;
    let replacement: string | undefined;
    if (marker.text === closer) [replacement, closer] = [THINK[1], undefined];
    else if (marker.kind === "reasoning" && isToken(marker)) [replacement, closer] = [THINK[0], marker.close];
    else if (marker.opens !== undefined && isToken(marker)) replacement = THINK[1];
    else if (marker.kind === "header")
      replacement = name === undefined || marker.text === "<|start|>" ? "" : `${name}\n`;
    else if (/^(?:end|ignored|box)$/.test(marker.kind) && !marker.text.endsWith("_of_solution|>")) replacement = "";
    if (replacement === undefined) continue;
    bare += text.slice(from, match.start) + replacement;
    from = match.end;
  }
  // Templates put a newline after the token that ends a turn.
  return from === 0 ? text : (bare + text.slice(from)).trimEnd();
}

function isToken({ text, families }: Marker): boolean {
  return families.length > 0 && text.includes("|");
}

let tokens: RegExp | undefined;

/** The text with the first character of each family's markers as an entity, so that no tokeniser finds one in it. */
export function escapeTokens(text: string): string {
  tokens ??= tokenStarts();
  return text.replace(tokens, (char) => (char === "<" ? "&lt;" : `&#${char.charCodeAt(0)};`));
}

function tokenStarts(): RegExp {
  const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const texts = markersFor()
    .all.filter((marker) => !isOrdinary(marker) && /^\S/.test(marker.text))
    .map(({ text }) => text);
  // Each alternative begins with a character, since a look-ahead there would be tried at every place in the text.
  const starts = [...groupBy(texts, (text) => text.charAt(0))].map(
    ([first, alike]) => `${literal(first)}(?=${alike.map((text) => literal(text.slice(1))).join("|")})`,
  );
  const others = ["<(?=\\/?[|｜]|SPECIAL_\\d)", String.raw`\[(?=\/?(?:SYSTEM_PROMPT|AVAILABLE_TOOLS|ARGS|CALL_ID)\])`];
  return new RegExp([...starts, ...others].join("|"), "g");
}
