/** The opening and closing tags of reasoning. */
export type ReasoningTags = readonly (readonly [open: string, close: string])[];

export const REASONING_TAGS: [string, string][] = [
  ["<think>", "</think>"],
  ["<thinking>", "</thinking>"],
  ["<|begin_of_thought|>", "<|end_of_thought|>"],
];

const SPECIAL_TOKEN = /^(?:<[|｜][^<>]*[|｜]>|<\/s>|<(?:eos|pad|end_of_turn)>|\[(?:EOS|PAD)\])$/;
const LONGEST_TOKEN = 48;

/**
 * What a completion says outside its reasoning, without trailing special tokens. A closing tag with no opening one
 * ends reasoning that the prompt began. Reasoning that never closes was cut off, and gives `undefined`.
 */
export function outsideReasoning(completion: string, tags: ReasoningTags = REASONING_TAGS): string | undefined {
  if (!mayHaveTag(completion, tags)) return withoutSpecialTokens(completion);
  const text = tags.reduce<string | undefined>(
    (rest, [open, close]) => rest && withoutBlocks(rest, open, close),
    completion,
  );
  return text && withoutSpecialTokens(text);
}

/** Common characters first. `<` is among them, since GSM8K's solutions put each sum in `<<…>>`. */
const BY_FREQUENCY = " etaoinsrhldcumfpgwyb<>/_vk";

/** A tag's rarest character, and the codes of those that can come before it. */
interface Anchor {
  char: string;
  before: Set<number>;
}
const anchors = new WeakMap<ReasoningTags, Anchor[]>();

/** Hopping from one rare character to the next is several times faster than a regular expression. */
function mayHaveTag(text: string, tags: ReasoningTags): boolean {
  for (const { char, before } of anchors.get(tags) ?? findAnchors(tags)) {
    for (let at = text.indexOf(char, 1); at >= 0; at = text.indexOf(char, at + 1)) {
      if (before.has(text.charCodeAt(at - 1))) return true;
    }
  }
  return false;
}

function findAnchors(tags: ReasoningTags): Anchor[] {
  const rarity = (char: string): number => (BY_FREQUENCY + char).indexOf(char);
  const byChar = new Map<string, Set<number>>();
  for (const tag of tags.flat()) {
    const char = tag
      .slice(1)
      .split("")
      .reduce((best, next) => (rarity(next) > rarity(best) ? next : best));
    byChar.set(char, (byChar.get(char) ?? new Set<number>()).add(tag.charCodeAt(tag.indexOf(char, 1) - 1)));
  }
  const found = [...byChar].map(([char, before]) => ({ char, before }));
  anchors.set(tags, found);
  return found;
}

function withoutBlocks(text: string, open: string, close: string): string | undefined {
  let kept = "";
  let from = 0;
  let opening = text.indexOf(open);
  for (let closing = text.indexOf(close); closing >= 0; closing = text.indexOf(close, from)) {
    kept = opening >= 0 && opening < closing ? `${kept}${text.slice(from, opening)}\n` : "";
    from = closing + close.length;
    if (opening >= 0 && opening < from) opening = text.indexOf(open, from);
  }
  if (opening >= 0) return undefined;
  return from === 0 ? text : kept + text.slice(from);
}

export function withoutSpecialTokens(text: string): string {
  let rest = text.trimEnd();
  for (let last = rest.at(-1); last === ">" || last === "]"; last = rest.at(-1)) {
    const tail = rest.slice(-LONGEST_TOKEN);
    const token = tail.slice(Math.max(tail.lastIndexOf(last === ">" ? "<" : "["), 0));
    if (!SPECIAL_TOKEN.test(token)) break;
    rest = rest.slice(0, -token.length).trimEnd();
  }
  return rest;
}
