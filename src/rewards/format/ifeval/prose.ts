// Words, sentences and letter case, counted to agree with the NLTK tokenisers that IFEval uses.
const ENDS_IN_WORD = /[\p{L}\p{N}_]$/u;
const STARTS_IN_WORD = /^[\p{L}\p{N}_]/u;

export function words(text: string): number {
  // Repeating a Unicode class can overflow the stack on one huge word, so only beginnings are matched.
  return text.match(/(?<![\p{L}\p{N}_])[\p{L}\p{N}_]/gu)?.length ?? 0;
}

export function hasWord(text: string, word: string): boolean {
  for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) {
    const [before, after] = [text.slice(Math.max(at - 2, 0), at), text.slice(at + word.length, at + word.length + 2)];
    if (!ENDS_IN_WORD.test(before) && !STARTS_IN_WORD.test(after)) return true;
  }
  return false;
}

export function firstWord(text: string): string {
  return /^['"]*([^\s.,?!'"]*)/.exec(text.trimStart())?.[1] ?? "";
}

export function isUpperCase(text: string): boolean {
  return /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text);
}

export function isLowerCase(text: string): boolean {
  return /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text);
}

/** A hyphenated word is one, and a contraction is two. */
const BETWEEN_WORDS = /[\s,;:!?@#$%&*()[\]{}<>"“”‘’`]|--|\.\.\.|(?=n't\b|'(?:s|m|d|ll|re|ve)\b)/i;

export function capitalWords(text: string): number {
  return text.split(BETWEEN_WORDS).filter(isUpperCase).length;
}

const ABBREVIATION = /^(?:mrs?|ms|dr|prof|sr|jr|st|vs|inc|corp|co|ltd|(?:[a-z]\.){1,3}[a-z])$/i;
const TITLE = /^(?:mrs?|ms|dr|prof|st|vs)$/i;
const SENTENCE_OPENER = /^(?:The|This|These|It|He|She|They|I|In|But|However|If|When|While)\b/;

/** What stands between white space. */
export function spaced(text: string): string[] {
  return text.match(/\S+/g) ?? [];
}

export function sentences(text: string): number {
  return sentencesIn(text).length;
}

export function sentencesIn(text: string): string[] {
  const parts = spaced(text);
  const ends = parts.flatMap((part, index) => (endsSentence(part, parts[index + 1]) ? index + 1 : []));
  return ends.map((end, at) => parts.slice(ends[at - 1] ?? 0, end).join(" "));
}

/** Marks that are tokens wherever they stand, the ends of contractions, and a sentence's full stop. */
const OWN_TOKEN = /([;!?@#$%&*()[\]{}<>"“”‘’`]|[,:](?!\d)|--|\.\.\.|n't\b|'(?:s|m|d|ll|re|ve)\b|\.(?=["')\]]{0,4}$))/gi;

/** Words and punctuation, as NLTK counts them. */
export function tokens(text: string): string[] {
  return sentencesIn(text).flatMap((sentence) => spaced(sentence.replace(OWN_TOKEN, " $1 ")));
}

function endsSentence(token: string, next: string | undefined): boolean {
  if (next === undefined) return true;
  const [, word, stop] = /([a-z\d.]*)([.?!])["'”’)\]}*]*$/i.exec(token.slice(-20)) ?? [];
  if (word === undefined) return false;
  if (stop !== ".") return true;
  if (word.endsWith(".") || ABBREVIATION.test(word)) return !TITLE.test(word) && SENTENCE_OPENER.test(next);
  if (/^[a-z]$/i.test(word)) return !/^\p{L}/u.test(next) || SENTENCE_OPENER.test(next);
  return !(/^[\d.]+$/.test(word) && /^\p{Ll}/u.test(next));
}
