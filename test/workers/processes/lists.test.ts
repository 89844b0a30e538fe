// A Python function of lists may compare its items, so what it gets must not depend on timing.
import { describe, expect, test } from "vitest";
import { folder, run, start } from "../../support/command.js";
import { lacks } from "../../support/data.js";
import { serve } from "../../support/server.js";

const SOURCE = `import os, time
def share(completions, **columns):
    if "exit" in completions: os._exit(1)
    if "hang" in completions: time.sleep(600)
    return [int(text) / sum(map(int, completions)) for text in completions]
def spread(completions, **columns):
    numbers = list(map(int, completions))
    return [(number - min(numbers)) / (max(numbers) - min(numbers)) for number in numbers]
def count(data_sources, solution_strs, ground_truths, extra_infos):
    return [len(solution_strs)] * len(solution_strs)
`;
const reward = (name) => ["--reward", `${folder({ "r.py": SOURCE })("r.py")}:${name}`];
const group = (name, ...texts) => texts.map((completion) => ({ group: name, completion }));
const outcomes = (rows) => rows.map(({ reward, scores }) => reward ?? Object.values(scores)[0].code);

describe.skipIf(lacks("python3"))("a function of lists", () => {
  test("gets its whole group from a slow pipe, and no other", async () => {
    const job = start(["score", "--group-size", "2", ...reward("share")]);
    job.send(...group("a", "1"), ...group("b", "1", "1"));
    await job.untilRows(2);
    job.send(...group("a", "3"));
    await job.untilRows(4);
    expect(outcomes(job.rows())).toEqual([0.5, 0.5, 0.25, 0.75]);
  });

  test.each([
    ["share", "x", "threw", [0.25, 0.75]],
    ["share", "exit", "crashed", [0.25, 0.75]],
    ["share", "hang", "timeout", [0.25, 0.75]],
    ["spread", "x", "threw", [0, 1]],
  ])("%s loses only the rollout %j", async (name, text, code, [first, last]) => {
    const limits = ["--set", "scoring.timeout=1s", "--set", "scoring.first_call_timeout=1s"];
    const { rows } = await run(["score", ...reward(name), ...limits], group("g", "1", text, "3"));
    expect(outcomes(rows)).toEqual([first, code, last]);
  });

  test("gets a request for rewards as it came, and its group even where there are no advantages", async () => {
    const rollouts = [...group("a", "1", "2"), { completion: "3", task: "other" }];
    const { post } = await serve(...reward("count"));
    const replies = await Promise.all([rollouts, rollouts.slice(1)].map((body) => post("/v1/score", body)));
    expect(replies.map(({ body }) => outcomes(body.results))).toEqual([
      [3, 3, 3],
      [2, 2],
    ]);
    expect((await post("/v1/score", rollouts, undefined, { "rollscore-batched": "true" })).status).toBe(409);
    expect(outcomes((await run(["score", "--advantage", "none", ...reward("count")], rollouts)).rows)).toEqual([
      2, 2, 1,
    ]);
  });
});
