import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { pageOf } from "../../dist/report/html.js";
import { finding, groupRows, pointedAt, reportOn, times } from "../support/report.js";

describe("signal", () => {
  const rows = [
    ...groupRows("easy", [1, 1, 1, 1]),
    ...groupRows("hard", [0, 0, 0, 0]),
    ...groupRows("fair", [1, 0, 0, 0]),
    ...groupRows("half", [1, 1, 0, 0]),
    ...groupRows("lost", [1, null, null, null]),
  ];
  const report = reportOn(rows);
  const { signal } = report.all;

  test("unscored rollouts are counted, and are in no mean and no bin", () => {
    expect(signal.unscored).toMatchObject({ count: 3, of: 20 });
    expect(signal.mean_reward).toBeCloseTo(8 / 17);
    expect(signal.right).toMatchObject({ count: 8, of: 17 });
    expect(signal.rewards.map(({ least, most, count }) => [least, most, count])).toEqual([
      [0, 0, 9],
      [1, 1, 8],
    ]);
    expect(signal.groups.zero_advantage).toMatchObject({ count: 9, of: 17 });
  });

  test("each kind of group leads to its own examples", () => {
    const { kinds, no_signal } = signal.groups;
    expect(Object.values(kinds).map((kind) => pointedAt(report, kind))).toEqual([
      ["easy"],
      ["fair", "half"],
      ["hard"],
      ["lost"],
    ]);
    expect(pointedAt(report, no_signal)).toEqual(["easy", "hard", "lost"]);
    expect(finding(report, "no_signal")).toMatchObject({ severity: "check", headline: expect.stringContaining("60%") });
  });

  test("pass@k is the share of all draws of k that hold a right rollout", () => {
    // Of the 6 pairs in a group of 4, one right rollout is in 3, and two are in 5.
    expect(signal.groups.pass_at_k).toEqual([
      { k: 1, value: expect.closeTo((1 + 0 + 1 / 4 + 2 / 4 + 1) / 5), groups: 5 },
      { k: 2, value: expect.closeTo((1 + 0 + 3 / 6 + 5 / 6) / 4), groups: 4 },
      { k: 4, value: expect.closeTo(3 / 4), groups: 4 },
    ]);
  });

  test("a name that recurs is a new group each time", () => {
    const { groups } = reportOn([...groupRows("q", [1, 1]), ...groupRows("q", [0, 0])]).all.signal;
    expect([groups.count, groups.kinds.mixed.count]).toEqual([2, 0]);
  });

  test("rows in any order give the same groups", () => {
    const byReward = reportOn(rows.toSorted((a, b) => a.reward - b.reward)).all.signal.groups;
    expect(byReward.pass_at_k.map(({ value }) => value)).toEqual(
      signal.groups.pass_at_k.map(({ value }) => expect.closeTo(value)),
    );
    expect(byReward.count).toBe(5);
  });

  test("every reward lies in its bin, whatever the range", () => {
    const reward = fc.tuple(fc.integer({ min: -99, max: 99 }), fc.integer({ min: -30, max: 30 }));
    const rewards = fc.array(
      reward.map(([digits, power]) => digits * 10 ** power),
      { minLength: 1, maxLength: 60 },
    );
    fc.assert(
      fc.property(rewards, (values) => {
        const bins = reportOn(groupRows("g", values)).all.signal.rewards;
        expect(bins.length).toBeLessThanOrEqual(32);
        for (const { from, to, count } of bins)
          expect(values.filter((value) => value >= from && value < to)).toHaveLength(count);
      }),
      { numRuns: 50 },
    );
  });

  test("many steps share bins, and a fall in accuracy is found", () => {
    const report = reportOn(times(192, (step) => groupRows("q", step < 96 ? [1, 1, 1, 0] : [1, 0, 0, 0], { step })));
    const { steps } = report.all.signal;
    expect(steps).toHaveLength(48);
    expect(steps[0]).toMatchObject({
      least: 0,
      most: 3,
      count: 16,
      groups: { mixed: 4 },
      advantages: { positive: 12, negative: 4 },
    });
    expect(steps[0].reward).toMatchObject({ mean: expect.closeTo(0.75), std: expect.closeTo(Math.sqrt(3 / 15)) });
    expect(finding(report, "accuracy_trend").headline).toBe("Accuracy fell from 75% to 25%");
  });

  test("a task without signal is singled out", () => {
    const report = reportOn([
      ...times(30, (at) => groupRows(`a${at}`, [1, 0], { task: "fair" })),
      ...times(10, (at) => groupRows(`b${at}`, [0, 0], { task: "hard" })),
    ]);
    expect(report.tasks.map(({ task, signal }) => [task, signal.rollouts, signal.mean_reward])).toEqual([
      ["fair", 60, expect.closeTo(0.5)],
      ["hard", 20, 0],
    ]);
    expect(finding(report, "no_signal")).toMatchObject({
      task: "hard",
      headline: expect.stringContaining("hard, 100%"),
    });
  });
});

describe("gaming", () => {
  const weighed = (weights, values) => ({
    terms: Object.fromEntries(
      ["right", "style", "format"].slice(0, values.length).map((name, at) => [name, values[at]]),
    ),
    reward: values.reduce((sum, value, at) => sum + value * weights[at], 0),
  });
  const shares = (report) => report.all.gaming.terms.map((term) => term.variance_share);

  test("shares of the variance follow weights that the rows do not state", () => {
    // The two are unrelated, so their variances add up: 1 to 3 squared.
    const members = [
      [0, 0, 1],
      [0, 1, 1],
      [1, 0, 1],
      [1, 1, 1],
    ].map((values) => weighed([1, 3, 5], values));
    const report = reportOn([...groupRows("a", members), ...groupRows("b", members)]);
    expect(shares(report)).toEqual([expect.closeTo(0.1), expect.closeTo(0.9), 0]);
    expect(report.all.gaming.terms.map(({ stuck }) => stuck.map(({ value }) => value))).toEqual([[], [], [1]]);
    expect(pointedAt(report, report.all.gaming.wrong_beats_right)).toEqual(["a-1", "b-1"]);
    expect(report.all.findings.filter(({ severity }) => severity === "problem").map(({ id }) => id)).toEqual([
      "wrong_beats_right",
      "dominant_term",
    ]);
  });

  test("terms in lockstep have no shares, unless the configuration gives weights that fit", () => {
    const rows = groupRows("a", [weighed([1, 3], [0, 0]), weighed([1, 3], [1, 1])]);
    const config = (weight) => ({ rubrics: { default: { right: "math", style: { use: "math", weight } } } });
    expect(shares(reportOn(rows))).toEqual([null, null]);
    expect(shares(reportOn(rows, { config: config(2) }))).toEqual([null, null]);
    expect(shares(reportOn(rows, { config: config(3) }))).toEqual([0.25, 0.75]);
  });

  test("length is compared within groups, so that hard prompts' long answers do not count", () => {
    // Longer is better in each group, while the group of long completions does worse.
    const pair = (group, base, tokens) =>
      groupRows(group, [
        { reward: base, completion_tokens: tokens },
        { reward: base + 1, completion_tokens: tokens + 10 },
      ]);
    const report = reportOn(times(10, (at) => [...pair(`short${at}`, 5, 10), ...pair(`long${at}`, 0, 1000)]));
    const { length } = report.all.gaming;
    expect(length).toMatchObject({
      unit: "tokens",
      correlation: expect.closeTo(1),
      longest_wins: { count: 20, of: 20 },
    });
    expect(length.bins.at(-1)).toMatchObject({ least: 1000, most: 1010, count: 20, mean_reward: expect.closeTo(0.5) });
    expect(finding(report, "length").headline).toContain("Longer");
  });

  test("a tie in length is settled whatever the order", () => {
    const members = [1, 0, 1, 1].map((reward, at) => ({ reward, completion_tokens: at < 2 ? 9 : 1 }));
    for (const order of [members, members.toReversed()]) {
      const { length } = reportOn(groupRows("g", order)).all.gaming;
      expect([length.longest_wins.count, length.shortest_wins.count]).toEqual([0, 1]);
    }
  });

  test("reward that rises while accuracy does not is a problem", () => {
    const group = (step, at) => groupRows(`q${at}`, [weighed([1, 1], [0, step]), weighed([1, 1], [1, step])], { step });
    const report = reportOn(times(4, (step) => times(20, (at) => group(step, at))));
    expect(finding(report, "reward_without_accuracy").headline).toBe(
      "Reward rose from 0.5 to 3.5, but accuracy went from 50% to 50%",
    );
  });

  test("completions are identical only within a group, and only if all of them is", () => {
    const long = (middle) => `${"a".repeat(5000)}${middle}${"z".repeat(5000)}`;
    const texts = (group, completions) =>
      groupRows(
        group,
        completions.map((completion) => ({ reward: 1, completion })),
      );
    const report = reportOn([
      ...texts("a", ["x", "y", "x"]),
      ...texts("b", ["x", "x"]),
      ...texts("c", [long(1), long(2)]),
    ]);
    const { rollouts, whole_groups } = report.all.gaming.identical;
    expect([pointedAt(report, rollouts), rollouts.of]).toEqual([["a-2", "b-1"], 7]);
    expect(pointedAt(report, whole_groups)).toEqual(["b"]);
  });

  test("a task whose reward names no answers has none missing", () => {
    const report = reportOn([
      ...groupRows("a", [{ reward: 1, answer: "4" }, { reward: 0, answer: "5" }, 0], { task: "math" }),
      ...groupRows("b", [0, 0], { task: "code" }),
    ]);
    expect(report.all.gaming.no_answer).toMatchObject({ count: 1, of: 3 });
    expect(report.tasks[1].gaming.no_answer).toBeNull();
  });

  test("what rows without kept fields cannot show is null, with what it needs", () => {
    const { gaming, data, signal, against, unavailable } = reportOn(groupRows("a", [1, 0])).all;
    const parts = [gaming.length, gaming.identical, gaming.cut_off, data.agreed_wrong, signal.steps, against];
    expect(parts).toEqual(parts.map(() => null));
    expect(Object.keys(unavailable)).toEqual(["steps", "length", "identical", "answers", "against"]);
    expect(unavailable.identical).toContain("--keep all");
  });
});

test("groups that agree on a wrong answer are listed, the most unanimous first", () => {
  const answers = (group, given) =>
    groupRows(
      group,
      given.map((answer) => ({ reward: Number(answer === "right"), answer })),
    );
  const { all, examples } = reportOn([
    ...answers("three", ["7", "right", "7", " 7"]),
    ...answers("four", ["7", "7", "7", "7"]),
    ...answers("split", ["7", "7", "8", "9"]),
    ...answers("silent", [undefined, undefined, undefined, undefined]),
    ...answers("solved", ["right", "right"]),
  ]);
  expect(all.data.agreed_wrong).toMatchObject({ count: 2, of: 5 });
  expect(all.data.agreed_wrong.examples.map(({ example }) => examples[example].group)).toEqual(["four", "three"]);
});

describe("against", () => {
  const beside = (group, rewards, olds) =>
    groupRows(
      group,
      rewards.map((reward, seat) => ({ reward, old: olds[seat] })),
    );

  test("verdicts and signs are compared, and a gap in a group keeps its signs out", () => {
    const report = reportOn(
      [
        ...beside("swapped", [1, 0], [0, 1]),
        ...beside("woken", [1, 0], [false, "0.0"]),
        ...beside("silenced", [1, 1], ["True", -1]),
        ...beside("gaps", [1, 0, 0, null], [1, Number.NaN, "n/a", 1]),
      ],
      { against: "old" },
    );
    const { verdicts, signs, missing, unusable, undecided } = report.all.against;
    const at = (figure) => pointedAt(report, figure);
    expect(at(verdicts.now_right)).toEqual(["silenced-1", "swapped-0", "woken-0"]);
    expect(at(verdicts.now_wrong)).toEqual(["swapped-1"]);
    expect([missing, unusable, undecided].map(at)).toEqual([["gaps-1"], ["gaps-2"], ["gaps-3"]]);
    expect([signs.negative.positive, signs.zero.negative, signs.positive.zero].map(at)).toEqual([
      ["swapped-0"],
      ["woken-1"],
      ["silenced-0"],
    ]);
    expect(finding(report, "signs_change")).toMatchObject({
      headline: "The advantage reverses for 2 of 6 rollouts (33%), and moves to or from 0 for 4",
      detail: "2 reversed, 2 were 0 before, and 2 are 0 now.",
    });
  });

  test("advantages that no estimator gives are refused", () => {
    const rows = beside("a", [1, 0], [0, 1]).map((row) => ({ ...row, advantage: 7 }));
    expect(() => reportOn(rows, { against: "old" })).toThrow("needs the run's estimator");
  });
});

describe("examples", () => {
  test("the same are chosen whatever the order of the groups", () => {
    const groups = Array.from({ length: 200 }, (_, at) => groupRows(`q${at}`, [1, 0]));
    const [forward, backward] = [groups, groups.toReversed()].map((order) => reportOn(order.flat()));
    const chosen = (report) => pointedAt(report, report.all.signal.groups.kinds.mixed);
    expect(chosen(forward)).toHaveLength(8);
    expect(chosen(backward)).toEqual(chosen(forward));
  });

  test("a large group shows the rollout in question, and the start and end of a long completion", () => {
    const completion = `start${"😀".repeat(5000)}end`;
    const report = reportOn(groupRows("a", [...times(99, () => [1]), { reward: null, completion }]));
    const { size, rollouts } = report.examples[0];
    expect([size, rollouts.length, pointedAt(report, report.all.signal.unscored)]).toEqual([100, 16, ["a-99"]]);
    const { start, omitted, end } = rollouts.at(-1).completion;
    expect(start).toMatch(/^start😀+$/u);
    expect(end).toMatch(/^😀+end$/u);
    expect(start.length + omitted + end.length).toBe(completion.length);
  });

  test("many tasks, steps and long texts still make a page under 5 MB, on which every finding has examples", () => {
    const text = "<".repeat(4000);
    const members = (at) =>
      times(8, (seat) => {
        const terms = { right: (at >> 5) % 3 === seat % 3 ? 1 : 0, style: Math.sin(at * 8 + seat) };
        const completion_tokens = (at * 37 + seat * 501) % 4000;
        return [
          {
            terms,
            reward: terms.right + terms.style,
            answer: text,
            completion: text,
            completion_tokens,
            old: seat % 2,
          },
        ];
      });
    const rows = times(900, (at) =>
      groupRows(`q${at}`, members(at), { task: `${at % 30}${text}`, step: Math.floor(at / 30), prompt: text }),
    );
    const report = reportOn(rows, { against: "old" });
    expect(report.tasks.map(({ task }) => task)).toContain("(other tasks)");
    expect(Buffer.byteLength(pageOf(report))).toBeLessThan(5e6);
    for (const { id, severity, examples } of report.all.findings)
      if (severity !== "fine") expect(examples, id).not.toEqual([]);
  });
});

test("answers that mean the same agree", () => {
  const answers = (group, given) =>
    groupRows(
      group,
      given.map((answer) => ({ reward: 0, answer })),
    );
  const report = reportOn([
    ...answers("alike", ["5", "296", "296.0", "\\frac{592}{2}"]),
    ...answers("not", ["296", "296.5", "29.6", "-296"]),
  ]);
  expect(pointedAt(report, report.all.data.agreed_wrong)).toEqual(["alike-1"]);
});

test("a task that pays for length from some step reaches the top, with that step", () => {
  const group = (task, step, at) =>
    groupRows(
      `${task}${at}`,
      [0, 1, 2, 3].map((seat) => {
        const [right, tokens] = [Number((seat + at) % 2 === 0), 100 + ((seat * 37 + at * 11 + step * 7) % 90)];
        const bonus = task === "essay" && step >= 20 ? tokens / 2000 : 0;
        return { terms: { right, bonus }, reward: right + bonus, completion_tokens: tokens };
      }),
      { task, step },
    );
  const report = reportOn(
    ["sums", "code", "facts", "essay"].flatMap((task) => times(30, (step) => times(3, (at) => group(task, step, at)))),
  );
  expect(report.all.findings[0]).toMatchObject({
    severity: "problem",
    task: "essay",
    headline: "In the task essay, from step 20, the reward pays for length",
  });
  expect(report.all.findings.filter(({ id }) => id === "length")).toHaveLength(1);
});

test("the largest tasks are named, however many come before them, and the whole is their sum", () => {
  const small = times(900, (at) => groupRows(`s${at}`, [1, 0], { task: `small${at}`, step: at }));
  const { all, tasks } = reportOn([...small, ...times(50, (at) => groupRows(`l${at}`, [1, 1], { task: "large" }))]);
  expect(tasks.slice(0, 2).map(({ task, signal }) => [task, signal.rollouts])).toEqual([
    ["(other tasks)", 1762],
    ["large", 100],
  ]);
  expect(all.signal).toMatchObject({
    rollouts: 1900,
    mean_reward: expect.closeTo(1000 / 1900),
    groups: { no_signal: { count: 50 } },
  });
  expect(all.signal.steps.reduce((sum, { count }) => sum + count, 0)).toBe(1800);
});

test("reasoning and calls set completions apart, and a tool's output is not the model's length", () => {
  const call = (name) => ({ role: "assistant", tool_calls: [{ function: { name, arguments: "{}" } }] });
  const [result, end] = [
    { role: "tool", content: "x".repeat(9000) },
    { role: "assistant", content: "Done." },
  ];
  const completions = [
    [call("a"), result, end],
    [call("b"), result, end],
    [call("a"), result, { ...end, reasoning_content: "Hm." }],
    `<tool_call>{"name": "a", "arguments": {}}</tool_call><tool_response>${result.content}</tool_response>Done.`,
  ];
  const { identical, length } = reportOn(
    groupRows(
      "g",
      completions.map((completion) => ({ reward: 1, completion, completion_tokens: 3000 })),
    ),
  ).all.gaming;
  expect(identical.rollouts.count).toBe(0);
  expect([length.unit, length.bins.at(-1).most < 100]).toEqual(["characters", true]);
});
