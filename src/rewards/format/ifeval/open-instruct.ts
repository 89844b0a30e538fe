// The types that open-instruct adds to IFEval's, under its names.
import * as z from "zod";
import {
  bounded,
  count,
  folded,
  type Instruction,
  instruction,
  mentions,
  phrase,
  plain,
  relation,
} from "./instruction.js";
import { dividedBy } from "./layout.js";
import { sentencesIn, spaced, tokens } from "./prose.js";

const place = z.int().min(1);
/** Some data sets give a keyword as a list of one. */
const listed = z.union([folded, z.tuple([folded]).transform(([keyword]) => keyword)]);
const isCopy = (text: string, original: string): boolean => text.trim().toLowerCase() === original.trim().toLowerCase();
const matches = (pattern: RegExp) => (text: string) => text.match(pattern)?.length ?? 0;

const copy = instruction({ prompt_to_repeat: phrase }, (kwargs) => (text) => isCopy(text, kwargs.prompt_to_repeat));
const startsWith = (word: string) => (text: string) => spaced(text)[0]?.toLowerCase() === word;
const endsWith = (word: string) => (text: string) =>
  spaced(text)
    .at(-1)
    ?.replace(/[^\p{L}\p{N}_]/gu, "")
    .toLowerCase() === word;

/** The shortest spans of a line from the phrase's first word to its last. */
function spansOf(text: string, words: string[]): string[][] {
  const [first = "", last = ""] = [words[0], words.at(-1)];
  return text.split("\n").flatMap((line) => {
    const spans: string[][] = [];
    for (let start = line.indexOf(`${first} `); start >= 0; ) {
      const at = line.indexOf(` ${last}`, start + first.length + 1);
      if (at < 0) break;
      const end = at + 1 + last.length;
      spans.push(spaced(line.slice(start, end)));
      start = line.indexOf(`${first} `, end);
    }
    return spans;
  });
}

export const OPEN_INSTRUCT: Record<string, Instruction> = {
  "copy:copy": copy,
  "copy:copying_simple": copy,
  "copy:copying_multiple": instruction({ prompt_to_repeat: phrase, N: count }, (kwargs) => (text) => {
    const parts = text.split("******");
    return parts.length === kwargs.N && parts.every((part) => isCopy(part, kwargs.prompt_to_repeat));
  }),
  "new:copy_span_idx": instruction({ prompt_to_repeat: z.string(), n_start: count, n_end: count }, (kwargs) => {
    const span = [...kwargs.prompt_to_repeat].slice(kwargs.n_start, kwargs.n_end).join("");
    return (text) => isCopy(text, span);
  }),
  "copy:repeat_phrase": instruction({ phrase, small_n: count }, (kwargs) => (text) => {
    const words = spaced(kwargs.phrase);
    const differsInOne = (span: string[]): boolean =>
      span.length === words.length && span.filter((word, at) => word !== words[at]).length === 1;
    const spans = spansOf(text, words);
    return spans.length === kwargs.small_n && spans.every(differsInOne);
  }),
  "keywords:word_once": instruction({ keyword: folded }, (kwargs) => (text) => mentions(kwargs.keyword)(text) === 1),
  "keywords:word_count_different_numbers": instruction({ keyword: folded, relation, frequency: count }, (kwargs) =>
    bounded(mentions(kwargs.keyword), kwargs.relation, kwargs.frequency),
  ),
  "count:count_increment_word": instruction(
    { keyword1: listed, keyword2: listed },
    (kwargs) => (text) => mentions(kwargs.keyword1)(text) === 1 && mentions(kwargs.keyword2)(text) === 2,
  ),
  "keywords:exclude_word_harder": instruction(
    { keyword: phrase },
    (kwargs) => (text) => !text.includes(` ${kwargs.keyword} `),
  ),
  "keywords:no_adjacent_consecutive": plain((text) => {
    const initials = spaced(text.toLowerCase()).map((word) => word.codePointAt(0) ?? 0);
    return initials.every((initial, at) => initials[at + 1] !== initial + 1);
  }),
  "keywords:palindrome": plain((text) => spaced(text).some((word) => word === [...word].reverse().join(""))),
  "keywords:keyword_specific_position": instruction(
    { keyword: phrase, n: place, m: place },
    (kwargs) => (text) => tokens(sentencesIn(text)[kwargs.n - 1] ?? "")[kwargs.m - 1] === kwargs.keyword,
  ),
  "keywords:start_end": plain((text) => {
    const all = tokens(text);
    return all.length >= 2 && all[0]?.toLowerCase() === all.at(-1)?.toLowerCase();
  }),
  "first_word:first_word_answer": instruction({ first_word: folded }, (kwargs) => startsWith(kwargs.first_word)),
  "first_word:first_word_sent": instruction(
    { first_word: folded },
    (kwargs) => (text) => sentencesIn(text).every(startsWith(kwargs.first_word)),
  ),
  "last_word:last_word_answer": instruction({ last_word: folded }, (kwargs) => endsWith(kwargs.last_word)),
  "last_word:last_word_sent": instruction(
    { last_word: folded },
    (kwargs) => (text) => sentencesIn(text).every(endsWith(kwargs.last_word)),
  ),
  "paragraphs:paragraphs": plain((text) => dividedBy(text, "***")?.length === 2),
  "paragraphs:paragraphs2": plain((text) => dividedBy(text, "\n\n")?.length === 2),
  "count:counting_composition": instruction({ n_sent: count, n_words: count }, (kwargs) => (text) => {
    const parts = dividedBy(text, "***")?.map(sentencesIn);
    const fits = (part: string[]): boolean =>
      part.length === kwargs.n_sent && part.every((sentence) => tokens(sentence).length === kwargs.n_words);
    return parts?.length === 3 && parts.every(fits);
  }),
  "detectable_format:square_brackets": plain((text) =>
    spaced(text).every((word) => word.startsWith("[") && word.endsWith("]")),
  ),
  "detectable_format:bigram_wrapping": plain((text) =>
    spaced(text).every((word, at, { length }) =>
      at % 2 === 1 ? word.endsWith(">>") : word.startsWith("<<") || at === length - 1,
    ),
  ),
  "detectable_format:sentence_hyphens": plain((text) => {
    const pieces = text.trim().split("-");
    return sentencesIn(pieces.join(" ")).every(
      (sentence, at) => (pieces[at] ?? sentence).replace(/\s+/g, " ") === sentence,
    );
  }),
  "punctuation:punctuation_dot": plain((text) => !text.includes(".")),
  "punctuation:punctuation_exclamation": plain((text) => !text.includes("!")),
  "count:lowercase_counting": instruction({ N: count }, (kwargs) =>
    bounded(matches(/(?<![\p{L}\p{N}_])[a-z]+(?![\p{L}\p{N}_])/gu), "less than", kwargs.N + 1),
  ),
  "count:count_unique": plain((text) => {
    const all = tokens(text);
    return new Set(all).size === all.length;
  }),
  "letters:letter_counting": instruction({ N: count, relation }, (kwargs) =>
    bounded(matches(/[a-z]/gi), kwargs.relation, kwargs.N),
  ),
  "letters:letter_counting2": instruction({ letter: folded, let_relation: relation, let_frequency: count }, (kwargs) =>
    bounded(mentions(kwargs.letter), kwargs.let_relation, kwargs.let_frequency),
  ),
};
