import { expect, test } from "vitest";
import { findBoxes } from "../../src/math/extract/boxes.js";
import { outsideReasoning } from "../../src/math/extract/reasoning.js";

test.each([
  ["<think>a</think>b", "b"],
  ["a</think>b", "b"],
  ["a</think>b</think>c", "c"],
  ["a<think>b</think>c<think>d</think>", "a\nc"],
  ["<|begin_of_thought|>a<|end_of_thought|>b<|end_of_solution|>", "b"],
  ["b <|im_end|>\n</s><｜end▁of▁sentence｜>", "b"],
  ["a < b > c [1]", "a < b > c [1]"],
  ["<think>a", undefined],
  ["<think>a</think>b<think>c", undefined],
])("outside the reasoning of %j is %j", (completion, expected) => {
  expect(outsideReasoning(completion)?.trim()).toBe(expected);
});

test("the tags can be changed", () => {
  expect(outsideReasoning("[R]a[/R]<think>b", [["[R]", "[/R]"]]).trim()).toBe("<think>b");
});

test.each([
  [String.raw`\boxed{\frac{1}{2}} \fbox {\{a}`, [String.raw`\frac{1}{2}`, String.raw`\{a`]],
  [String.raw`\boxed{\boxed{1}}`, [String.raw`\boxed{1}`]],
  [String.raw`\boxed{1 and \boxed{2} \boxed{3`, [undefined, "2", undefined]],
  [String.raw`$\boxed 5$, in a \boxed environment`, ["5"]],
])("the boxes of %s", (text, contents) => {
  expect(findBoxes(text).map(({ content }) => content)).toEqual(contents);
});
