// IFEval's instruction types, under its names. Keywords and markers are text, never patterns.
import * as z from "zod";
import { oneOf } from "../../../util/validation.js";
import { strip } from "../../reading/python-text.js";
import {
  bounded,
  type Check,
  count,
  folded,
  type Instruction,
  instruction,
  mentions,
  phrase,
  relation,
} from "./instruction.js";
import { inLanguage, LANGUAGE_CODES } from "./language.js";
import * as layout from "./layout.js";
import * as prose from "./prose.js";

async function inEnglishAnd(check: Check): Promise<Check> {
  const isEnglish = await inLanguage("en");
  return (text) => check(text) && isEnglish(text);
}

export const INSTRUCTIONS: Record<string, Instruction> = {
  "change_case:capital_word_frequency": instruction(
    { capital_relation: relation, capital_frequency: count },
    (kwargs) => bounded(prose.capitalWords, kwargs.capital_relation, kwargs.capital_frequency),
  ),
  "change_case:english_capital": instruction({}, () => inEnglishAnd(prose.isUpperCase)),
  "change_case:english_lowercase": instruction({}, () => inEnglishAnd(prose.isLowerCase)),
  "combination:repeat_prompt": instruction(
    { prompt_to_repeat: folded },
    (kwargs) => (text) => text.trim().toLowerCase().startsWith(kwargs.prompt_to_repeat),
  ),
  "combination:two_responses": instruction({}, () => (text) => {
    const parts = layout.dividedBy(text, "******");
    return parts?.length === 2 && parts[0] !== parts[1];
  }),
  "detectable_content:number_placeholders": instruction({ num_placeholders: count }, (kwargs) =>
    bounded(layout.placeholders, "at least", kwargs.num_placeholders),
  ),
  "detectable_content:postscript": instruction(
    { postscript_marker: folded },
    (kwargs) => (text) => layout.hasPostscript(text.toLowerCase(), kwargs.postscript_marker),
  ),
  "detectable_format:constrained_response": instruction(
    {},
    () => (text) => /My answer is (?:yes|no|maybe)\./.test(text),
  ),
  "detectable_format:json_format": instruction({}, () => layout.isJson),
  "detectable_format:multiple_sections": instruction({ section_spliter: phrase, num_sections: count }, (kwargs) =>
    bounded((text) => layout.sections(text, kwargs.section_spliter), "at least", kwargs.num_sections),
  ),
  "detectable_format:number_bullet_lists": instruction(
    { num_bullets: count },
    (kwargs) => (text) => layout.bullets(text) === kwargs.num_bullets,
  ),
  "detectable_format:number_highlighted_sections": instruction({ num_highlights: count }, (kwargs) =>
    bounded(layout.highlights, "at least", kwargs.num_highlights),
  ),
  "detectable_format:title": instruction({}, () => layout.hasTitle),
  "keywords:existence": instruction(
    { keywords: z.array(folded).min(1) },
    (kwargs) => (text) => kwargs.keywords.every((keyword) => text.toLowerCase().includes(keyword)),
  ),
  "keywords:forbidden_words": instruction(
    { forbidden_words: z.array(folded).min(1) },
    (kwargs) => (text) => !kwargs.forbidden_words.some((word) => prose.hasWord(text.toLowerCase(), word)),
  ),
  "keywords:frequency": instruction({ keyword: folded, relation, frequency: count }, (kwargs) =>
    bounded(mentions(kwargs.keyword), kwargs.relation, kwargs.frequency),
  ),
  "keywords:letter_frequency": instruction({ letter: folded, let_relation: relation, let_frequency: count }, (kwargs) =>
    bounded(mentions(kwargs.letter), kwargs.let_relation, kwargs.let_frequency),
  ),
  "language:response_language": instruction({ language: oneOf("language", LANGUAGE_CODES) }, (kwargs) =>
    inLanguage(kwargs.language),
  ),
  "length_constraints:nth_paragraph_first_word": instruction(
    { num_paragraphs: count, nth_paragraph: z.int().min(1), first_word: folded },
    (kwargs) => (text) => {
      const paragraphs = text.split("\n\n").filter((paragraph) => paragraph.trim() !== "");
      const word = prose.firstWord(paragraphs[kwargs.nth_paragraph - 1] ?? "");
      return paragraphs.length === kwargs.num_paragraphs && word.toLowerCase() === kwargs.first_word;
    },
  ),
  "length_constraints:number_paragraphs": instruction(
    { num_paragraphs: count },
    (kwargs) => (text) => layout.dividedBy(text, "***")?.length === kwargs.num_paragraphs,
  ),
  "length_constraints:number_sentences": instruction({ relation, num_sentences: count }, (kwargs) =>
    bounded(prose.sentences, kwargs.relation, kwargs.num_sentences),
  ),
  "length_constraints:number_words": instruction({ relation, num_words: count }, (kwargs) =>
    bounded(prose.words, kwargs.relation, kwargs.num_words),
  ),
  "punctuation:no_comma": instruction({}, () => (text) => !text.includes(",")),
  "startend:end_checker": instruction(
    { end_phrase: folded },
    (kwargs) => (text) => strip(text.trim(), /"/).toLowerCase().endsWith(kwargs.end_phrase),
  ),
  "startend:quotation": instruction({}, () => (text) => {
    const trimmed = text.trim();
    return trimmed.length > 1 && trimmed.startsWith('"') && trimmed.endsWith('"');
  }),
};
