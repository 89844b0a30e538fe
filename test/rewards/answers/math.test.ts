import { expect, test } from "vitest";
import { math } from "../../../src/rewards/answers/math.js";
import { outsideData } from "../../support/data.js";
import { scoreWith } from "../../support/reward.js";

const score = scoreWith(math);
const r = String.raw;
const WORKING = "We expand the product and collect the terms of equal degree. ".repeat(30);

test.each([
  [r`\boxed{\boxed{7}}`, "7"],
  [r`\boxed{6}. That forgot one case, so it is \boxed{7}.`, "7"],
  [r`\boxed{6}. Wait, I miscounted. The correct total is 7.`, "7"],
  [r`\boxed{7}. Wait, let me check: 3 + 5 = 8, as it should be.`, "7"],
  [r`Put it in \boxed{}. ${WORKING} \boxed{7} ${WORKING}`, "7"],
  [r`\boxed{7} \boxed{7} \boxed{`, "7"],
  [r`\boxed{\frac13}, or about 0.33`, r`\frac13`],
  [r`\boxed{7}, attained at \boxed{x=3}.`, "7"],
  [r`\boxed{12}, which is option \boxed{C}.`, "12"],
  [r`\boxed{\text{There are 7 ways.}}`, "7"],
  [r`x = \boxed{2} or x = \boxed{3}`, "3, 2"],
  [r`She bought \boxed{7} goats, and for her brother \boxed{4} kites.`, "7, 4"],
  ["The roots are:\n- $x = 2$\n- $x = 3$", "2, 3"],
  [r`<answer> \frac{1}{2} </answer><|im_end|>`, "0.5"],
  ["<|begin_of_box|>7<|end_of_box|>", "7"],
  [`${WORKING}\n#### 7\n${WORKING}`, "7"],
  ["**Final Answer:** $\\sqrt{2}$. The standard error is small.", r`\sqrt2`],
  ["Answer: No, it is impossible.", r`\text{No}`],
  ["Since $x=6$ and $y=7$, the product is 42.", "42"],
  ["Thus the minimum value is 42 when x = 3.", "42"],
  [`${WORKING}\nSo the area is \\( 9\\pi \\).\nI think that's it.`, r`9\pi`],
  ["m + n = 25 + 169 = **194**\nLet me know if you have questions!", "194"],
  ["Kylar pays **$42** for **16 glasses**.", "42"],
  [r`\boxed{42}. Let me make sure I didn't make a mistake. The first term is 30. All good.`, "42"],
  [r`$\boxed{\frac23}$ (or equivalently, $66.67\%$).`, r`\frac23`],
  ["Therefore, option B is correct.", "B"],
  ["The answer is A because 3 > 2.", "A"],
  ["Therefore, Evelyn has the greatest speed.", r`\text{Evelyn}`],
  ["因此，最大值为 $42$。", "42"],
  [r`\frac{2}{4}`, 0.5],
  [r`<think>\boxed{6}</think>The answer is 7.`, { answer: ["seven and a bit", 7] }],
  [r`\boxed{6}</think>7`, '["7"]'],
])("%j earns 1 against %j", (completion, reference) => {
  expect(score(completion, reference)).toMatchObject({ value: 1 });
});

test.each([
  r`<think>\boxed{7}`,
  r`<think>\boxed{7}</think>I give up.`,
  r`\boxed{7`,
  r`\boxed{6} or \boxed{7}`,
  r`\boxed{5}. \boxed{6}. \boxed{7}.`,
  r`\boxed{7}, 8 or 9`,
  r`\boxed{7}. Or it could be 8.`,
  r`If order matters, \boxed{14}; if not, then \boxed{7}.`,
  r`It cannot be \boxed{7}.`,
  r`\boxed{7} is not the answer.`,
  r`x = -\boxed{7}`,
  r`\boxed{7}. Oops, that was wrong: the answer is 8.`,
  "<answer>6</answer><answer>7</answer>",
  "The answer is 7 (possibly 8).",
  "The answer is 7 or more.",
  "The answer is 6. The answer is 7.",
  "So.\nA: 6 or\nA: 7",
  "**Answer:** 6, or\n\n**Answer:** 7",
  "The answer is 6 or\nthe answer is 7.",
  "The answer is twice 7.",
  "I don't think the answer is 7.",
  "Could it be 7?",
  "It could be 5, 6 or 7.",
  "Thus the minimum value is 42 when x = 7.",
  "Sorry, I was unable to finish step 7.",
  `${WORKING}Then 3 + 4 = 7`,
  `So the answer is 7. But let me verify. ${WORKING.slice(0, 200)}`,
])("%j earns 0 against 7", (completion) => {
  expect(score(completion, "7")).toMatchObject({ status: "scored", value: 0 });
});

test.each([
  r`9^{9^{9^{9^9}}}`,
  "(10^9)!",
  r`\binom{10^9}{10^8}`,
  "1e999999999",
  r`\sin(10^{30000})`,
  `${"{".repeat(10_000)}7${"}".repeat(10_000)}`,
  `${"-".repeat(1000)}7`,
  `2${"!".repeat(1000)}`,
  r`\pm 1`.repeat(50),
  Array.from({ length: 200 }, (_, n) => r`\sqrt{${n}}`).join(),
])("a monstrous answer (%#) is wrong, not failed", (answer) => {
  expect(score(r`\boxed{${answer}}`, "7")).toMatchObject({ status: "scored", value: 0 });
});

test("a second option after the box is a second guess", () => {
  expect([r`\boxed{B}.`, r`\boxed{B} or C`].map((text) => score(text, "B").value)).toEqual([1, 0]);
});

test("an echoed prompt earns nothing", () => {
  const prompt = r`For example, if the result is seven, write \boxed{7}. The tank holds 7 litres.`;
  expect(
    ["For example, if the result is seven, write \\boxed{7}.", "The tank holds 7  litres."].map(
      (text) => score(text, "7", { prompt }).value,
    ),
  ).toEqual([0, 0]);
});

test.each([undefined, "", " ", [], r`\boxed{}`, [["1"]], Number.NaN])("the reference %j is bad", (reference) => {
  expect(score(r`\boxed{7}`, reference).code).toBe("bad_reference");
});

test("options: the box can be required, rounding allowed and the tags changed", () => {
  expect(
    ["The answer is 7.", r`\boxed{7}`].map((text) => scoreWith(math, { require: "boxed" })(text, "7").value),
  ).toEqual([0, 1]);
  expect(
    [score, scoreWith(math, { tolerance: 0.01 }), score].map((each) => each(r`\boxed{3.14}`, r`\pi`).value),
  ).toEqual([0, 1, 0]);
  expect(scoreWith(math, { reasoning_tags: [["[R]", "[/R]"]] })(r`[R]\boxed{7}[/R]`, "7").value).toBe(0);
});

const rollouts = outsideData("math/math-rollouts.jsonl");
test.skipIf(!rollouts)("on real rollouts it is right 99.8% of the time with no false accept, caches on or off", () => {
  const uncached = scoreWith(math, { cache_size: 0 });
  const labelled = rollouts.filter(({ label }) => label !== null);
  const verdicts = (each) =>
    labelled.map(({ response, ground_truth, prompt }) => each(response, ground_truth, { prompt }).value === 1);
  const found = verdicts(score);
  const wrong = labelled.filter(({ label }, index) => found[index] !== label);
  expect(wrong.length / labelled.length).toBeLessThan(0.002);
  expect(wrong.filter(({ label }) => !label)).toEqual([]);
  expect(verdicts(uncached)).toEqual(found);
});
