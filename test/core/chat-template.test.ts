import { expect, test } from "vitest";
import { completionOf } from "../../src/core/chat-template.js";

const CHAT = "<|im_start|>user\nFor example \\boxed{7}. What is 3 + 4?<|im_end|>\n<|im_start|>assistant\n";
const PLAIN = "Q: 1 + 6? A: \\boxed{7}\nQ: What is 3 + 4, then? A:";

test.each([
  ["the whole prompt", `${CHAT}Seven<|im_end|>\n<|endoftext|>`, CHAT],
  ["padding and a start token", `<pad><pad><s> ${PLAIN} Seven</s>`, PLAIN],
  ["a prompt cut from the left, inside a character", `\uFFFD${PLAIN.slice(9)}Seven`, PLAIN],
  ["a prompt cut from the right", `${PLAIN.slice(0, 30)}Seven`, PLAIN],
  ["spaces that decoding changed", `${PLAIN.replaceAll(" + ", "+")} Seven`, PLAIN],
  ["text put before the prompt", `Be brief. ${PLAIN} Seven`, PLAIN],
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
