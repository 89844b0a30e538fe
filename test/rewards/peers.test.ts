import { expect, test } from "vitest";
import { qa } from "../../src/rewards/answers/qa.js";
import { overlong } from "../../src/rewards/format/overlong.js";
import { thinkFormat } from "../../src/rewards/format/think-format.js";
import { verlDapo } from "../../src/rewards/verl/dapo.js";
import { verlGsm8k } from "../../src/rewards/verl/gsm8k.js";
import { verlMath } from "../../src/rewards/verl/math.js";
import { outsideData } from "../support/data.js";
import { scoreWith } from "../support/reward.js";

const cases = outsideData("peers/scorer-cases.jsonl");
const rollouts = outsideData("peers/gsm8k-rollouts.jsonl");
const casesOf = (name) => cases.filter(({ scorer }) => scorer === name);

test.skipIf(!cases).each([
  ["verl.gsm8k.strict", verlGsm8k, {}],
  ["verl.gsm8k.flexible", verlGsm8k, { method: "flexible" }],
  ["verl.math", verlMath, {}],
  ["verl.math_dapo", verlDapo, {}],
])("%s is reproduced, quirks included", (name, reward, base) => {
  for (const { response, ground_truth, options, score } of casesOf(name)) {
    expect(scoreWith(reward, { ...base, ...options })(response, ground_truth).value, response).toBe(score);
  }
});

test.skipIf(!cases).each([
  ["verl.search_r1_em", qa],
  ["trl.think_format", thinkFormat],
])("%s is reproduced, and its faults are not", (name, reward) => {
  for (const { response, ground_truth, options, score, peer_bug } of casesOf(name)) {
    expect(scoreWith(reward, options)(response, ground_truth).value, response).toBe(peer_bug ? 1 - score : score);
  }
});

test.skipIf(!cases)("TRL's soft overlong penalty is reproduced", () => {
  for (const { options, score } of casesOf("trl.soft_overlong")) {
    const { max_completion_len: max_tokens, soft_punish_cache: buffer, completion_tokens } = options;
    expect(scoreWith(overlong, { max_tokens, buffer })("", null, { completion_tokens }).value).toBeCloseTo(score, 12);
  }
});

test.skipIf(!rollouts)("verl-gsm8k gives verl's scores on real rollouts", () => {
  const [strict, flexible] = [scoreWith(verlGsm8k), scoreWith(verlGsm8k, { method: "flexible" })];
  for (const { response, ground_truth, verl_flexible, verl_strict_hashes } of rollouts) {
    expect(flexible(response, ground_truth).value).toBe(verl_flexible);
    expect(strict(response.replace(/^(.*)A: /s, "$1#### "), ground_truth).value).toBe(verl_strict_hashes);
  }
});

test("verl's windows count code points, and its classes are Python's", () => {
  const after = (count) => scoreWith(verlGsm8k)(`#### 18${"😀".repeat(count)}`, "18").value;
  expect([293, 294].map(after)).toEqual([1, 0]);
  const dapo = (text, reference) => scoreWith(verlDapo)(text, reference).value;
  expect([dapo("Answer\x85:\x1c3", "3"), dapo("Answer: ١,٢²", "١٢²"), dapo("Answer: 3\ufeff", "3")]).toEqual([
    1, 1, -1,
  ]);
  expect(scoreWith(verlMath)("\\boxed{😀😀=\\sqrt😀}", "\\sqrt{😀}").value).toBe(1);
});

test("verl-math compares raw text where verl's normalisation raises", () => {
  expect(["1 \\sqrt", "1\\sqrt"].map((text) => scoreWith(verlMath)("\\boxed{1 \\sqrt}", text).value)).toEqual([1, 0]);
});

test("verl-dapo accepts a bare box only when asked", () => {
  const values = (options) =>
    ["\\boxed{3}", "Answer: 4\n\\boxed{3}"].map((text) => scoreWith(verlDapo, options)(text, "3").value);
  expect([{}, { box_fallback: true }, { strict_box_verify: true }].map(values)).toEqual([
    [-1, -1],
    [1, -1],
    [1, 1],
  ]);
});
