// Recovers a completion from text that was decoded with its prompt and its special tokens.

/** The markers of thought and solution are spelt like special tokens, but rewards need to see them. */
const SPECIAL_TOKEN =
  /<[|｜](?!(?:begin|end)_of_(?:thought|solution))[\w▁]{1,40}[|｜]>|<\/?s>|<(?:bos|eos|pad|(?:start|end)_of_turn)>|\[(?:PAD|gMASK)\]/g;
/** What a tokeniser may add, drop or garble on the way to tokens and back. */
const UNSTABLE = new RegExp(`${SPECIAL_TOKEN.source}|[\\s\\uFFFD]+`, "g");
const ASSISTANT_HEADER =
  /<\|im_start\|>assistant\n?|<\|start_header_id\|>assistant<\|end_header_id\|>\n*|<start_of_turn>model\n?|<[|｜][Aa]ssistant[|｜]>\n?|\[\/INST\]/g;
/** What a template puts between a prompt's own words and the completion. */
const TURN_OPENING = new RegExp(`^(?:${SPECIAL_TOKEN.source}|\\s){0,8}?(?:${ASSISTANT_HEADER.source})`);
/** A shorter likeness to part of the prompt could be chance. */
const LEAST_OVERLAP = 12;

export function withoutSpecialTokens(text: string): string {
  const bare = text.replace(SPECIAL_TOKEN, "");
  // Templates put a newline after the token that ends a turn.
  return bare.length === text.length ? text : bare.trimEnd();
}

/** What follows the prompt in `query`. The prompt may have been cut at either end to fit, or be unknown. */
export function completionOf(query: string, prompt: string | undefined): string {
  if (prompt && query.startsWith(prompt)) return withoutSpecialTokens(query.slice(prompt.length));
  const end = (prompt ? promptEnd(query, prompt) : undefined) ?? lastHeaderEnd(query);
  return withoutSpecialTokens(query.slice(end).replace(TURN_OPENING, "")).trimStart();
}

function promptEnd(query: string, prompt: string): number | undefined {
  const [text, wanted] = [query.replace(UNSTABLE, ""), prompt.replace(UNSTABLE, "")];
  const tail = overlap(wanted, text);
  if (tail >= Math.min(LEAST_OVERLAP, wanted.length)) return offsetIn(query, tail);
  // A system prompt may have been put before it, or its middle changed.
  const ending = wanted.slice(-4 * LEAST_OVERLAP);
  const found = ending.length >= LEAST_OVERLAP ? text.indexOf(ending) : -1;
  if (found >= 0) return offsetIn(query, found + ending.length);
  let head = 0;
  while (head < wanted.length && text[head] === wanted[head]) head++;
  return head >= LEAST_OVERLAP ? Math.max(offsetIn(query, head), lastHeaderEnd(query)) : undefined;
}

function lastHeaderEnd(query: string): number {
  const last = [...query.matchAll(ASSISTANT_HEADER)].at(-1);
  return last === undefined ? 0 : last.index + last[0].length;
}

/** The length of the longest end of `first` that `second` begins with, in linear time. */
function overlap(first: string, second: string): number {
  const pattern = second.slice(0, first.length);
  const borders = new Int32Array(pattern.length);
  const extend = (matched: number, char: string | undefined): number => {
    let length = matched;
    while (length > 0 && char !== pattern[length]) length = borders[length - 1] as number;
    return char === pattern[length] ? length + 1 : 0;
  };
  for (let at = 1; at < pattern.length; at++) borders[at] = extend(borders[at - 1] as number, pattern[at]);
  let matched = 0;
  for (let at = 0; at < first.length; at++) matched = extend(matched, first[at]);
  return matched;
}

/** The place in `query` that has `stable` characters before it, not counting the unstable ones. */
function offsetIn(query: string, stable: number): number {
  let skipped = 0;
  for (const { index, 0: match } of query.matchAll(UNSTABLE)) {
    if (index - skipped >= stable) break;
    skipped += match.length;
  }
  return stable + skipped;
}
