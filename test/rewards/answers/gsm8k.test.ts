import { expect, test } from "vitest";
import { gsm8k } from "../../../src/rewards/answers/gsm8k.js";
import { outsideData } from "../../support/data.js";
import { scoreWith } from "../../support/reward.js";

const auto = scoreWith(gsm8k);

test.each([
  ["So.\n#### 18", "18"],
  ["####18.0", "18"],
  ["She paid 6 for the door\nA: 6", "6"],
  ["#### $1,250.50", "1250.5"],
  ["#### −7", "-7"],
  ["#### -$7", "-7"],
  ["#### ４２", "42"],
  ["#### 3/4", "0.75"],
  ["#### 1 1/2", "1.5"],
  ["#### 5e3", "5000"],
  ["#### 5\nNo, wait.\n#### 6", "6"],
  ["#### 6\nI checked all 3 steps.", "6"],
  ["#### 2. Add them up\n4 + 5 = 9.\nShe has 9 pears.", "9"],
  ["The answer is 18 dollars for 9 eggs.", "18"],
  ["**Answer:** 9 * 13 = 117", "117"],
  ["\\boxed{\\$1{,}200}", "1200"],
  ["\\boxed{12 \\text{ cm}^2}", "12"],
  ["\\boxed{\\frac{7}{2}}", "3.5"],
  ["\\boxed{5}. That was wrong, it is \\boxed{6}.", "6"],
  ["<answer> 7 </answer><|im_end|>", "7"],
  ["She earns **$18** in 2 days. Hope that helps!", "18"],
  ["<think>#### 5</think>So she has 6.", "6"],
  ["#### 18446744073709551617", 18446744073709551617n],
  ["#### 72", "48 + 24 = 72\n#### 72"],
  ["Answer:\n\n1. Janet has 16 eggs.\n2. She sells 9.\n\nSo she makes $18.", "18"],
  ["#### 2: Money\n9*2 = 18\n\nJanet makes **$18**.", "18"],
  ["Answer: 9 eggs × $2 = $18", "18"],
  ["Answer: 16 eggs are laid. She makes $18.", "18"],
  ["**Final Answer:** She makes $18 per day by selling 9 eggs.", "18"],
  ["She makes $18 per day (9 eggs × $2).", "18"],
  ["Janet makes **$18** per day.\n\nCheck: 9 + 3 + 4 = 16 ✓", "18"],
  ["If the answer is 20, nothing adds up. So she makes $18.", "18"],
  ["The answer is 20. Wait, I made a mistake. She makes $18 per day.", "18"],
  ["Janet makes **$18** per day. Would you like me to explain further?", "18"],
  ["Janet makes $18 per day.\n\nI hope this helps! Let me know if you have questions.", "18"],
  ["So there are 18 students who did not pass.", "18"],
  ["Therefore, **18** apples weren't sold.", "18"],
  ["\\boxed{120} minutes (or 2 hours)", "120"],
  ["The answer is 70 000.", "70000"],
  ['{"answer": 18, "confidence": 0.9}', "18"],
  ["The answer is negative 18", "-18"],
  ["#### 72", { answer: "72" }],
  ["#### 72", { value: 72 }],
])("%j is right against %s", (completion, reference) => {
  expect(auto(completion, reference)).toMatchObject({ value: 1, correct: true });
});

test.each([
  ["#### 18446744073709551616", "18446744073709551617"],
  ["So.\n#### 18.000000000000000001", "18"],
  ["So.\n#### 9007199254740993", "9007199254740992"],
  ["#### -14", "14"],
  ["#### 3/4", "3"],
  ["#### 3/4", "4"],
  ["#### 5e3", "5"],
  ["#### 2^5", "2"],
  ["#### 5 6 7", "5"],
  ["#### 5 or 6", "5"],
  ["#### 5 or\n#### 6", "6"],
  ["So.\nA: 5 or\nA: 6", "6"],
  ["So.\nA: 5 or\nA: 6", "5"],
  ["So.\nA: 5\nOR\n\nA: 6", "6"],
  ["The answer is 5. Or maybe 6.", "5"],
  ["It is 5 or 6.", "6"],
  ["It is not 6.", "6"],
  ["\\boxed{5} or \\boxed{6}", "6"],
  ["\\boxed{5, 6}", "5"],
  ["\\boxed{5\\sqrt{x}}", "5"],
  ["\\boxed{5", "5"],
  ["\\boxed{5} so \\boxed{6", "5"],
  ["<think>#### 5", "5"],
  ["<think>\\boxed{5}</think>I do not know.", "5"],
  ["How many of the 15 are left?", "15"],
  ["<answer>10 dollars. 12 dollars. 18 dollars.</answer>", "18"],
  ["<answer>5\n18</answer>", "18"],
  ["So.\n#### 5\n#### 18", "18"],
  ...["- 18", "-\\,18", "-\\text{\\$}18", "\\frac{18}{x}", "x >= 18", "x != 18"].map((text) => [
    `\\boxed{${text}}`,
    "18",
  ]),
  ...["18 million", "18π", "18²", "18 and a half", "more than 18"].map((text) => [`The answer is ${text}.`, "18"]),
  ["", "0"],
])("%j is wrong against %s", (completion, reference) => {
  expect(auto(completion, reference)).toMatchObject({ status: "scored", value: 0 });
});

test("the prompt tells a result from a given, and cannot be echoed for credit", () => {
  expect(auto("She earns $18 in 2 days.", "18", { prompt: "How much in 2 days?" }).value).toBe(1);
  expect(auto("Tom has 5 pears.", "5", { prompt: "Tom has 5 pears. How many has he?" }).value).toBe(0);
});

test("a completion that was cut off has no closing statement", () => {
  expect(auto("so 16 - 3 = 13", "13", { finish_reason: "length" }).value).toBe(0);
});

test.each([undefined, null, "", "many", "1 or 2", [1]])("the reference %j fails rather than scoring 0", (reference) => {
  expect(auto("#### 1", reference)).toMatchObject({ status: "failed", code: "bad_reference" });
});

test("methods and values can be set", () => {
  const strict = scoreWith(gsm8k, { method: "strict", score: 2, format_score: 0.1 });
  expect(["#### 4", "#### 5", "The answer is 4"].map((text) => strict(text, "4").value)).toEqual([2, 0.1, 0]);
  expect(strict("#### 5", "4").correct).toBe(false);
  expect(scoreWith(gsm8k, { method: "flexible" })("#### 3, then 1,234 more, I think", "1234").value).toBe(1);
});

const rollouts = outsideData("peers/gsm8k-rollouts.jsonl");
test.skipIf(!rollouts)("agrees with OpenAI's labels on real rollouts", () => {
  const differing = rollouts.filter(
    (r) => auto(r.response, r.ground_truth, { prompt: r.prompt }).value !== Number(r.is_correct),
  );
  expect(differing).toEqual([]);
});
