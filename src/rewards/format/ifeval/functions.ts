// The older references of open-instruct, which name a function in `func_name`. Most are IFEval's types under other names.
import * as z from "zod";
import { oneOf } from "../../../util/validation.js";
import { occurrences } from "../../reading/python-text.js";
import { count, folded, type Instruction, instruction, phrase, plain } from "./instruction.js";
import { INSTRUCTIONS } from "./instructions.js";
import { dividedBy } from "./layout.js";
import * as prose from "./prose.js";

/** `names` gives, for each of IFEval's arguments, its name here. */
function renamed(id: string, names: Record<string, string> = {}): Instruction {
  const { kwargs, build } = INSTRUCTIONS[id] as Instruction;
  const pairs = Object.keys(kwargs.shape).map((key) => [key, names[key] ?? key] as const);
  return instruction(Object.fromEntries(pairs.map(([key, name]) => [name, kwargs.shape[key]])), (given) =>
    build(Object.fromEntries(pairs.map(([key, name]) => [key, given[name]]))),
  );
}

/** `slack` is how far a count may be from N, and still be around it. */
function quantified(measure: (text: string) => number, slack: (bound: number) => number): Instruction {
  return instruction({ N: count, quantifier: oneOf("quantifier", ["at least", "at most", "around"]) }, (kwargs) => {
    const { N, quantifier } = kwargs;
    const [least, most] = {
      "at least": [N, Number.POSITIVE_INFINITY],
      "at most": [0, N],
      around: [N - slack(N), N + slack(N)],
    }[quantifier] as [number, number];
    return (text) => measure(text) >= least && measure(text) <= most;
  });
}

export const FUNCTIONS: Record<string, Instruction> = {
  verify_keywords: renamed("keywords:existence", { keywords: "keyword_list" }),
  verify_keyword_frequency: instruction(
    { word: folded, N: count },
    (kwargs) => (text) =>
      text
        .toLowerCase()
        .split(/[^\p{L}\p{N}_]/u)
        .filter((word) => word === kwargs.word).length === kwargs.N,
  ),
  validate_forbidden_words: renamed("keywords:forbidden_words"),
  verify_letter_frequency: instruction(
    { letter: phrase, N: count },
    (kwargs) => (text) => occurrences(text, kwargs.letter) === kwargs.N,
  ),
  validate_response_language: renamed("language:response_language"),
  verify_paragraph_count: instruction(
    { N: count },
    (kwargs) => (text) => dividedBy(text, "* * *")?.length === kwargs.N,
  ),
  validate_word_constraint: quantified(
    (text) => prose.spaced(text).length,
    (bound) => Math.max(Math.round(bound / 10), 1),
  ),
  verify_sentence_constraint: quantified(prose.sentences, () => 1),
  validate_paragraphs: renamed("length_constraints:nth_paragraph_first_word", {
    num_paragraphs: "N",
    nth_paragraph: "i",
  }),
  verify_postscript: renamed("detectable_content:postscript"),
  validate_placeholders: renamed("detectable_content:number_placeholders", { num_placeholders: "N" }),
  verify_bullet_points: renamed("detectable_format:number_bullet_lists", { num_bullets: "N" }),
  validate_title: renamed("detectable_format:title"),
  validate_choice: instruction(
    {
      options: z.union([
        z.array(phrase).min(1),
        phrase.transform((text) => text.split(/\s*[,/]\s*(?:or\s+)?|\s+or\s+/)),
      ]),
    },
    (kwargs) => (text) => kwargs.options.some((option) => [option, `${option}.`].includes(text.trim())),
  ),
  validate_highlighted_sections: renamed("detectable_format:number_highlighted_sections", { num_highlights: "N" }),
  validate_sections: instruction(
    { N: count, section_splitter: phrase },
    (kwargs) => (text) => occurrences(text, kwargs.section_splitter) === kwargs.N,
  ),
  validate_json_format: renamed("detectable_format:json_format"),
  validate_repeat_prompt: renamed("combination:repeat_prompt", { prompt_to_repeat: "original_prompt" }),
  validate_two_responses: renamed("combination:two_responses"),
  validate_uppercase: plain(prose.isUpperCase),
  validate_lowercase: plain(prose.isLowerCase),
  validate_frequency_capital_words: quantified(prose.capitalWords, () => 0),
  validate_end: renamed("startend:end_checker"),
  validate_quotation: renamed("startend:quotation"),
  validate_no_commas: renamed("punctuation:no_comma"),
};
