import { expect, test } from "vitest";
import { splitQuery } from "../../src/transcript/query.js";
import { withoutSpecialTokens } from "../../src/transcript/tokens.js";

const completionOf = (query, prompt) => withoutSpecialTokens(splitQuery(query, prompt).completion);

const CHAT = "<|im_start|>user\nFor example \\boxed{7}. What is 3 + 4?<|im_end|>\n<|im_start|>assistant\n";
const PLAIN = "Q: 1 + 6? A: \\boxed{7}\nQ: What is 3 + 4, then? A:";
const ASK = "Please reason step by step, and put your final answer within a box at the end.";

test.each([
  ["the whole prompt", `${CHAT}Seven<|im_end|>\n<|endoftext|>`, CHAT],
  ["padding and a start token", `<pad><pad><s> ${PLAIN} Seven</s>`, PLAIN],
  ["a prompt cut from the left, inside a character", `\uFFFD${PLAIN.slice(9)}Seven`, PLAIN],
  ["a prompt cut from the right", `${PLAIN.slice(0, 30)}Seven`, PLAIN],
  ["spaces that decoding changed", `${PLAIN.replaceAll(" + ", "+")} Seven`, PLAIN],
  ["text put before the prompt", `Be brief. ${PLAIN} Seven`, PLAIN],
  [
    "an example that ends as the prompt does",
    `Be brief. ${ASK} \\boxed{2} Then: ${ASK} Seven`,
    `${ASK} \\boxed{2} Then: ${ASK}`,
  ],
  ["a character that was normalised", `Caf\u00e9 ${PLAIN} Seven<seed:eos>`, `Cafe\u0301 ${PLAIN}`],
  ["a prompt without its template", `${CHAT}Seven`, "For example \\boxed{7}. What is 3 + 4?"],
  ["an unknown prompt", `${CHAT}Seven<|im_end|>`, undefined],
  ["DeepSeek's tokens", "<｜User｜>\\boxed{7}?<｜Assistant｜>Seven<｜end▁of▁sentence｜>", undefined],
  ["no prompt in the query", "Seven", "Is it S"],
])("the completion is found after %s", (_, query, prompt) => {
  expect(completionOf(query, prompt)).toBe("Seven");
});

test("reasoning markers and a repeated prompt stay in the completion", () => {
  const completion = `<|begin_of_thought|>${PLAIN}<|end_of_thought|> <think>a</think>`;
  expect(completionOf(`<s>${PLAIN}${completion}`, PLAIN)).toBe(completion);
});

test("gpt-oss's analysis becomes reasoning, and stays open if it was cut off", () => {
  const analysis = "Q<|channel|>analysis<|message|>maybe 41";
  const final = "<|end|><|start|>assistant<|channel|>final<|message|>42<|return|>";
  expect([completionOf(analysis + final, "Q"), completionOf(analysis, "Q")]).toEqual([
    "<think>maybe 41</think>42",
    "<think>maybe 41",
  ]);
});

test.each([undefined, "For example \\boxed{7}. What is 3 + 4?"])(
  "the prompt keeps its template's end, given %j",
  (prompt) => {
    expect(splitQuery(`${CHAT}<think>\nSeven`, prompt)).toEqual({ prompt: CHAT, completion: "<think>\nSeven" });
  },
);
