import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { estimators } from "../../src/advantages/registry.js";
import { finishGroups } from "../../src/pipeline/finish.js";
import { outsideData } from "../support/data.js";
import { member, ROUTE } from "../support/events.js";

function finished(name, members, options = {}, weights = [1]) {
  const estimator = estimators.get(name);
  const rubrics = [{ task: "default", terms: weights.map((weight) => ({ weight })) }];
  const estimatorOptions = estimator.options.parse(options);
  const settings = {
    estimator,
    estimatorOptions,
    scalingOfStep: estimator.overStep?.(estimatorOptions),
    plan: { rubrics },
  };
  return finishGroups([{ key: "g", route: ROUTE, closedBy: "size", late: false, members }], settings)[0];
}
const advantages = (name, rewards, options = {}) =>
  finished(
    name,
    rewards.map((reward, index) => member(reward, { input: 10 * (index + 1) })),
    options,
  ).advantages;
const near = (values) => values.map((value) => expect.closeTo(value, 5));
const withinGroup = [...estimators].filter(([, { outsideBaseline }]) => !outsideBaseline).map(([name]) => name);

test.each([
  ["grpo", {}, [1.5, -0.5, -0.5, -0.5]],
  ["grpo", { std: "population", epsilon: 0 }, [Math.sqrt(3), ...Array(3).fill(-1 / Math.sqrt(3))]],
  ["dr-grpo", {}, [0.75, -0.25, -0.25, -0.25]],
  ["rloo", {}, [1, -1 / 3, -1 / 3, -1 / 3]],
  ["opo", {}, [0.9, -0.1, -0.1, -0.1]],
  ["passk", { epsilon: 0 }, [2, 0, 0, 0]],
  ["maxrl", { epsilon: 0 }, [3, -1, -1, -1]],
  ["entropic", { beta: Math.log(3) }, [1, -1 / 3, -1 / 3, -1 / 3]],
  ["loo-grpo", { epsilon: 0 }, [1, ...Array(3).fill(-1 / Math.sqrt(3))]],
  ["gigpo", {}, [0.75, -0.25, -0.25, -0.25]],
  ["step-zscore", { epsilon: 0.75 }, [0.75, -0.25, -0.25, -0.25]],
  ["reinforce-baseline", {}, [0.9, -0.1, -0.1, -0.1].map((value) => value / Math.sqrt(9 / 99))],
  ["remax", {}, [-9, -20, -30, -40]],
])("%s %j on one success in four", (name, options, expected) => {
  expect(advantages(name, [1, 0, 0, 0], options)).toEqual(near(expected));
});

test("gdpo standardises each term, and counts a skipped one as the group's average", () => {
  const members = [
    [1, 100],
    [0, 300],
    [0.5, null],
  ].map((values) => member(values[0] + 2 * values[1], { values }));
  expect(finished("gdpo", members, {}, [1, 2]).advantages).toEqual(near([1 - Math.SQRT2, Math.SQRT2 - 1, 0]));
});

test("remax has a baseline even for a flat or lone group", () => {
  expect(advantages("remax", [1, 1])).toEqual([-9, -19]);
  expect(advantages("remax", [null, 1])).toEqual([0, -19]);
});

describe.each(withinGroup)("%s", (name) => {
  test("gives exactly 0 to flat, lone and unscored groups", () => {
    for (const rewards of [Array(8).fill(0.2), [0.6, 0.6000000000000001], [1e9, 1e9 + 1e-4], [1], [1, null], [null]]) {
      expect(advantages(name, rewards)).toEqual(rewards.map(() => 0));
    }
  });

  test("is finite, and the same to the last digit in any order and beside unscored members", () => {
    const reward = fc.oneof(fc.double({ min: -1e100, max: 1e100, noNaN: true }), fc.constantFrom(0, 0.1, 0.3, 1));
    const members = fc.array(fc.tuple(reward, fc.nat(500)), { minLength: 2, maxLength: 24 });
    fc.assert(
      fc.property(members, (pairs) => {
        const group = pairs.map(([value, input]) => member(value, { input }));
        const forwards = finished(name, group).advantages;
        expect(forwards.every(Number.isFinite)).toBe(true);
        expect(finished(name, [member(null), ...group.toReversed()]).advantages).toEqual([0, ...forwards.toReversed()]);
      }),
    );
  });
});

const golden = outsideData("peers/advantages.jsonl");
test.skipIf(!golden).each([
  ["verl.grpo", "grpo", {}],
  ["trl.rloo", "rloo", {}],
  ["verl.opo", "opo", {}],
  ["verl.grpo_passk", "passk", {}],
  ["retrain.maxrl", "maxrl", {}],
  ["retrain.entropic", "entropic", {}],
  ["verl.remax", "remax", {}],
  ["trl.normalize_then_sum", "gdpo", { epsilon: 1e-4 }],
])("agrees with %s on groups that are not flat", (peer, name, options) => {
  const cases = golden.filter((c) => c.estimator === peer && !c.rounding_sensitive && !c.groups?.some(Boolean));
  let compared = 0;
  for (const c of cases) {
    const members = c.rewards.map((r, i) =>
      member(r, { input: c.lengths?.[i] ?? c.options.baseline, values: c.components?.[i] }),
    );
    const group = finished(name, members, options, c.options.weights);
    if (group.flat) continue;
    expect(group.advantages, c.id).toEqual(
      (c.group_part ?? c.advantages).map((value) => expect.closeTo(value ?? 0, 8)),
    );
    compared++;
  }
  expect(compared).toBeGreaterThan(2);
});

test("gigpo gives each turn its return, less that of the turns that began in the same state", () => {
  const { byTurn } = estimators.get("gigpo");
  const turns = (...rewards) => [
    [
      { state: "start", reward: rewards[0] },
      { state: "door", reward: rewards[1] },
    ],
    [{ state: "start", reward: rewards[2] }, { reward: rewards[3] }],
  ];
  const parts = (...rewards) =>
    byTurn({ rewards: [8, 0], turns: () => turns(...rewards) }, { gamma: 0.5, turn_weight: 2 });
  expect(parts(1, 4, undefined, 2)).toEqual([
    [2, 0],
    [-2, 0],
  ]);
  expect(parts()).toEqual([
    [4, 0],
    [-4, 0],
  ]);
});

test("loo-grpo keeps the others' deviation beside an outlier", () => {
  const [, , outlier] = advantages("loo-grpo", [0, 2, 1e12], { epsilon: 0 });
  expect(outlier).toBe((1e12 - 1) / Math.SQRT2);
});
