import { expect, test } from "vitest";
import { ifeval } from "../../../src/rewards/format/ifeval/ifeval.js";
import { INSTRUCTIONS } from "../../../src/rewards/format/ifeval/instructions.js";
import { outsideData } from "../../support/data.js";
import { rolloutOf } from "../../support/reward.js";

const score = (text, reference, options = {}, fields = {}) =>
  ifeval.score(text, reference, rolloutOf({ completion: text, ...fields }), ifeval.options.parse(options));
const follows = async (text, id, kwargs, options = {}) =>
  (await score(text, { instruction_id_list: [id], kwargs: [kwargs] }, options)).correct;

const ENGLISH = "the weather is lovely today and we are going to walk along the river";
const GERMAN = "das wetter ist heute sehr schön und wir gehen am fluss spazieren";
/** An instruction, a text that follows it, and one that does not. */
const CASES = [
  [
    "change_case:capital_word_frequency",
    { capital_relation: "at least", capital_frequency: 2 },
    "I'm OK",
    "WELL-MADE it",
  ],
  ["change_case:english_capital", {}, ENGLISH.toUpperCase(), ENGLISH],
  ["change_case:english_lowercase", {}, ENGLISH, GERMAN],
  ["combination:repeat_prompt", { prompt_to_repeat: "Say hi." }, "say hi. Hi!", "Hi! Say hi."],
  ["combination:two_responses", {}, "a\n******\nb", "a\n******\na"],
  ["detectable_content:number_placeholders", { num_placeholders: 2 }, "[a] [b]", "[a] [b\n]"],
  ["detectable_content:postscript", { postscript_marker: "P.S." }, "Hi\nP. S. Bye", "Hi PS"],
  ["detectable_format:constrained_response", {}, "My answer is no.", "No."],
  ["detectable_format:json_format", {}, '```json\n{"a":1}\n```', "{a:1}"],
  [
    "detectable_format:multiple_sections",
    { section_spliter: "Part", num_sections: 2 },
    "Part 1 Part 2",
    "Part 1 Part B",
  ],
  ["detectable_format:number_bullet_lists", { num_bullets: 2 }, "* a\n - b\n**c**", "* a\n* b\n* c"],
  ["detectable_format:number_highlighted_sections", { num_highlights: 2 }, "*a* **b**", "**a** * *"],
  ["detectable_format:title", {}, "<<A>>", "<< >>"],
  ["keywords:existence", { keywords: ["c++", "go"] }, "Go or C++", "Go or C"],
  ["keywords:forbidden_words", { forbidden_words: ["caf"] }, "café", "Caf!"],
  ["keywords:frequency", { keyword: "a", relation: "less than", frequency: 2 }, "a", "A a"],
  ["keywords:letter_frequency", { letter: "#", let_relation: "at least", let_frequency: 2 }, "#a #b", "#a"],
  ["language:response_language", { language: "de" }, GERMAN, "123"],
  [
    "length_constraints:nth_paragraph_first_word",
    { num_paragraphs: 2, nth_paragraph: 2, first_word: "so" },
    'a\n\n"So, b',
    "So\n\nb",
  ],
  ["length_constraints:number_paragraphs", { num_paragraphs: 2 }, "a\n***\nb", "a\n***\n***\nb"],
  [
    "length_constraints:number_sentences",
    { relation: "less than", num_sentences: 3 },
    "Dr. Li paid 1.5. Why?",
    "Go. Now! Why",
  ],
  ["length_constraints:number_words", { relation: "at least", num_words: 3 }, "it's so", "naïve café"],
  ["punctuation:no_comma", {}, "a b", "a, b"],
  ["startend:end_checker", { end_phrase: "Bye." }, '"So bye."', "Bye. Now"],
  ["startend:quotation", {}, '"a"', '"'],
];

test("every instruction type has a case", () => expect(CASES.map(([id]) => id)).toEqual(Object.keys(INSTRUCTIONS)));

test.each(CASES)("%s", async (id, kwargs, good, bad) => {
  expect(await Promise.all([good, bad, " "].map((text) => follows(text, id, kwargs)))).toEqual([true, false, false]);
});

test("the reward is the share followed, outside the reasoning", async () => {
  const reference = { instruction_id_list: ["punctuation:no_comma", "startend:quotation"] };
  const half = { value: 0.5, correct: false, explanation: "not followed: startend:quotation" };
  expect(await score("<think>Well, yes</think>a", JSON.stringify(reference))).toEqual(half);
  expect(await score("a", undefined, {}, reference)).toEqual(half);
  expect((await score("a", reference, { mode: "binary" })).value).toBe(false);
  expect((await score('Sure, here:\n"a"', reference, { loose: true })).value).toBe(1);
});

test.each([
  undefined,
  "text",
  { instruction_id_list: [] },
  { instruction_id_list: ["constructor"] },
  { instruction_id_list: ["punctuation:no_comma"], kwargs: [] },
  { instruction_id_list: ["keywords:existence"], kwargs: [{ keywords: null }] },
])("the reference %j is bad", (reference) =>
  expect(score("<think>", reference)).rejects.toMatchObject({ code: "bad_reference" }),
);

test.each(["a", "A ", " ", "\n", "[", "<<", "*", ".", '"', "Part ", "caf"])(
  "a long run of %j is scored at once",
  async (piece) => {
    const reference = { instruction_id_list: CASES.map(([id]) => id), kwargs: CASES.map(([, kwargs]) => kwargs) };
    const started = performance.now();
    await score(`x${piece.repeat(300_000 / piece.length)}x`, reference);
    expect(performance.now() - started).toBeLessThan(3000);
  },
);

const labelled = outsideData("peers/ifeval-rollouts.jsonl");

// Three of the differences are short English, such as "YES", which IFEval's detector rejects.
test.skipIf(!labelled).each([
  ["follows", false, 826],
  ["follows_loose", true, 825],
])("it agrees with IFEval's checker on %s", async (label, loose, least) => {
  let agreed = 0;
  for (const row of labelled) {
    for (const [index, id] of row.instruction_id_list.entries()) {
      if (row.unstable?.includes(index)) continue;
      if ((await follows(row.response, id, row.kwargs[index], { loose })) === row[label][index]) agreed++;
    }
  }
  expect(agreed).toBeGreaterThanOrEqual(least);
});
