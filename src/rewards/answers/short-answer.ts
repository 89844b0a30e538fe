import { normalised } from "../../util/unicode.js";
import { isAnOrThe, withoutArticleA } from "./articles.js";

const FULL_WIDTH_OFFSET = 0xfee0;

/** One spelling for each sign, applied in order. Every pattern looks a bounded way, so that time stays linear. */
const SPELLINGS: [RegExp, (match: string) => string][] = [
  [/\s+/g, () => " "],
  [/[！-／：-＠［-｀｛-～]/g, (sign) => String.fromCharCode(sign.charCodeAt(0) - FULL_WIDTH_OFFSET)],
  [/[−‐‑‒–]|(?<=\d ?)(?:—|--)(?= ?\d)/g, () => "-"],
  [/[‘’′]/g, () => "'"],
  [/[“”″]/g, () => '"'],
  [/[⁄∕]/g, () => "/"],
  [/♯/g, () => "#"],
  [/<=/g, () => "≤"],
  [/>=/g, () => "≥"],
  [/!=/g, () => "≠"],
  [/[;、]|\{,\}|\\,/g, () => ","],
];

/** Units, markdown and TeX, which may stand between a sign and its number. A star between digits multiplies. */
const DECORATION = /[$%`\\]|(?<!\d ?\*?)\*|\*(?!\*? ?\d)|(?<![\p{L}\d])_|_(?![\p{L}\d])/gu;
/** As in A*. Only a text's one star can be told from emphasis. */
const STARRED_LETTER = /(?<=(?<![\p{L}\d])\p{L})\*(?![\p{L}\d])/u;
const ANGLE_BRACKETS = /(?<![\p{L}\d])<([^<>]{1,200})>(?![\p{L}\d])/gu;
/** Digits in thousands, or in lakhs. */
const GROUPED_NUMBER = /(?<!\d[.,]?)[1-9]\d{0,2}(?:(?:,\d\d){1,9},\d{3}|(?:[,'_]\d{3}){1,30})(?!,?\d)/g;
const SPACED_OPERATOR = /(?<=\d) ?([-/:*^]) ?(?=\d)/g;
/** Chinese and Japanese put no space in a comma's place. */
const SEPARATOR =
  /(?<![\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}]),|,(?![\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}])/gu;

/** The punctuation that changes what an answer says. */
const MEANINGFUL = [
  /(?<=\d)[\p{P}+<=>^|~]{1,3}(?=\d)/u, // 3/4, 2-1, 3:15
  /(?<![\p{L}.])\.(?=\d)/u, // .5
  /(?<![\p{L}\d])-(?=[£€¥]?\.?\d|\p{L}(?!\p{L}))|(?<=\de)-(?=\d)/u, // -5, -x, 1e-5
  /(?<=(?<![\p{L}\d])(?:\p{L}{1,2}|aaa|bbb|ccc|\p{L}{1,4}\d{1,2}))--?(?![-\p{L}\d])/u, // B-, AB-, NO3-
  /(?<=[\p{L}\d)] ?)\+{1,3}|(?<=\p{L})#/u, // C++, 65+, x + y, C#
  /[<>](?= ?-?[£€¥]?\.?\d)|(?<=[\p{L}\d)] ?)[<=>^](?= ?[-({]?[\p{L}\d])/u, // <10, x = y
];
const PUNCTUATION = new RegExp(`(${MEANINGFUL.map(({ source }) => source).join("|")})|[\\p{P}+<=>^|~]`, "gu");
const SPACE_AT_SIGN = / (?=[+<=>≤≥≠])|(?<=[+<=>≤≥≠]) /g;

/**
 * Drops case, articles, extra space and the punctuation that means nothing, except where nothing else would be left, as
 * of "the" or "?".
 */
export function normalisedAnswer(text: string): string {
  const lower = normalised(text.toLowerCase());
  const spelled = SPELLINGS.reduce((sofar, [pattern, spelling]) => sofar.replace(pattern, spelling), lower);
  const words = withoutPunctuation(withoutArticleA(undecorated(spelled))).match(/\S+/g) ?? [];
  const kept = words.filter((word) => !isAnOrThe(word)).join(" ") || words.join(" ");
  return kept.replace(SPACE_AT_SIGN, "") || lower.trim();
}

function undecorated(text: string): string {
  const starred = text.indexOf("*") === text.lastIndexOf("*") ? text.replace(STARRED_LETTER, "∗") : text;
  return starred.replace(DECORATION, "").replace(ANGLE_BRACKETS, "$1");
}

function withoutPunctuation(text: string): string {
  return text
    .replace(GROUPED_NUMBER, (number) => number.replace(/\D/g, ""))
    .replace(SPACED_OPERATOR, "$1")
    .replace(SEPARATOR, " ")
    .replace(PUNCTUATION, "$1");
}
