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
  let text: string | undefined = completion;
  for (const [open, close] of tags) {
    text = withoutBlocks(text, open, close);
    if (text === undefined) return undefined;
  }
  return withoutSpecialTokens(text);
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
  while (rest.endsWith(">") || rest.endsWith("]")) {
    const tail = rest.slice(-LONGEST_TOKEN);
    const token = tail.slice(Math.max(tail.lastIndexOf(rest.endsWith(">") ? "<" : "["), 0));
    if (!SPECIAL_TOKEN.test(token)) break;
    rest = rest.slice(0, -token.length).trimEnd();
  }
  return rest;
}
