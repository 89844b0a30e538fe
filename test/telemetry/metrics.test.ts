import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { start } from "../support/command.js";
import { lacks } from "../support/data.js";

async function scrape(records) {
  const job = start(["score", "--reward", "field", "--option", "path=r", "--group-size", "2", "--metrics-port", "0"]);
  job.send({ bad: 1 }, ...records.map((record) => ({ completion: "x", ...record })));
  await job.untilRows(records.length - (records.length % 2));
  return (await fetch(job.err.match(/http:\/\/127\.0\.0\.1:\d+\/metrics/)[0])).text();
}
const records = [
  ["open", 1],
  ["a", -2],
  ["a", 0.5],
  ["b", 1],
  ["b", 1],
  ["c", "bad"],
  ["c", 0],
].map(([group, r]) => ({ group, r, step: 12, completion_tokens: 100 }));

test("throughput, distributions and signed totals are served", async () => {
  const lines = (await scrape(records)).replaceAll('run="default",task="default",', "").split("\n");
  expect(lines).toEqual(
    expect.arrayContaining([
      'rollscore_rollouts_received_total{finish_reason="none"} 7',
      'rollscore_rollouts_emitted_total{status="unscored"} 1',
      'rollscore_rollouts_discarded_total{reason="rejected"} 1',
      'rollscore_scores_total{function="field",outcome="failed"} 1',
      'rollscore_score_failures_total{function="field",code="invalid"} 1',
      'rollscore_reward_magnitude_total{sign="positive"} 3.5',
      'rollscore_reward_magnitude_total{sign="negative"} 2',
      'rollscore_reward_bucket{le="0"} 2',
      'rollscore_reward_bucket{le="+Inf"} 6',
      'rollscore_groups_finished_total{closed_by="size",spread="flat_correct"} 1',
      'rollscore_groups_finished_total{closed_by="size",spread="too_few"} 1',
      "rollscore_groups_open 1",
      'rollscore_score_changes_total{function="field"} 4',
      'rollscore_score_duration_seconds_count{function="field"} 7',
      'rollscore_queue_duration_seconds_bucket{function="field",le="300"} 7',
      'rollscore_group_lag_seconds_bucket{le="300"} 3',
      'rollscore_completion_tokens_bucket{le="64"} 0',
      'rollscore_completion_tokens_bucket{le="128"} 7',
      'rollscore_step{run="default"} 12',
      "rollscore_calls_queued 0",
    ]),
  );
});

test.skipIf(lacks("promtool"))("labels stay bounded and valid whatever the tasks are called", async () => {
  const text = await scrape(Array.from({ length: 400 }, (_, i) => ({ group: "g", task: `t"\n\\${i >> 1}`, r: i })));
  expect(text.match(/^rollscore_reward_count/gm)).toHaveLength(33);
  expect(spawnSync("promtool", ["check", "metrics"], { input: text, encoding: "utf8" })).toMatchObject({
    status: 0,
    stderr: "",
  });
});
