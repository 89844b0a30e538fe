// English articles in lower-case text. "a" is also a letter, which only the words around it can tell.
const anyOf = (words: string): string => `(?:${words.trim().split(/\s+/).join("|")})`;

/** Nouns that a letter labels, as in "vitamin a deficiency". */
const LABELLED = anyOf(`annex appendix avenue band bisphenol block building category choice class coenzyme column
  concourse division exhibit factor figure flu form gate grade group ha?emoglobin ha?emophilia hepatitis immunoglobulin
  influenza item key kinase league letter level line lipid list model note option panel part phase plan platform point
  pool protein ring row sagittarius schedule section serie series serotype side size stage strain strep subtype table
  team terminal tier toxin triple type unit variant version vitamins? zone`);
/** Words that no article comes before, as in "a or c". */
const JOINING = anyOf(`and are as because but for from has if in is nor not of on only or than then through to versus vs
  was were with`);
/** Words that make a note, a grade or a blood group of the letter, unless they describe a noun that follows. */
const QUALIFYING = anyOf("chord flat levels? major minor minus natural negative plus positive scale sharp");

const END_OF_WORD = String.raw`(?![-.'&]?[\p{L}\d])`;
const NOT_A_NOUN = String.raw`(?:${JOINING}|\p{L}|\d{1,9}(?! \p{L}))${END_OF_WORD}`;
const QUALIFIERS = String.raw`(?:${QUALIFYING}[- ]?){1,3}(?!-? ?(?!${JOINING}\b)[\p{L}\d])`;
const ARTICLE_A = new RegExp(
  String.raw`(?<![^ "'(\[:,])a(?= ["']?[#£€]?[\p{L}\d])(?<!\b(?:${LABELLED}|a) ["']?a)(?! ["']?(?:${NOT_A_NOUN}|${QUALIFIERS}))`,
  "gu",
);

/** Needs the punctuation, which is all that sets "a, c" apart, and single spaces. */
export function withoutArticleA(text: string): string {
  return text.replace(ARTICLE_A, "");
}

export function isAnOrThe(word: string): boolean {
  return word === "an" || word === "the";
}
