import { expect } from "vitest";
import { resolveSettings } from "../../src/config/settings.js";
import { ReportBuilder } from "../../src/report/build.js";
import { Regrouper } from "../../src/report/input/regroup.js";
import { RowReader } from "../../src/report/input/rows.js";
import { run } from "./command.js";

/** The command's `--json`. */
export async function jsonReport(args, input: string | Buffer | object[] = "") {
  const { status, out, err } = await run(["report", "--json", "--workers", "1", ...args], input);
  expect(status, err).toBe(0);
  return JSON.parse(out);
}

/** A report on scored rows, made in this process. */
export function reportOn(rows, { against = undefined, config = {} } = {}) {
  const settings = resolveSettings(config);
  const builder = new ReportBuilder(settings, false, against && { field: against, rightAbove: 0 });
  const reader = new RowReader({ ...settings.plan, extraFields: { kind: "facts", against } });
  const regrouper = new Regrouper((group) => builder.add(group));
  for (const row of rows) {
    const read = reader.read(row);
    if (typeof read === "string") throw new Error(read);
    regrouper.add(read);
  }
  regrouper.end();
  return builder.report({ files: ["rows"], file_count: 1, rejected: 0, notes: [] });
}

/**
 * One group's rows, with the advantages of dr-grpo. A member is its reward, or `{ terms, reward, ...fields }`, where
 * the first term decides.
 */
export function groupRows(group, members, shared = {}) {
  const given = members.map((member) => (typeof member === "object" && member !== null ? member : { reward: member }));
  const rewards = given.map(({ reward }) => reward).filter((reward) => reward !== null);
  const mean = rewards.reduce((a, b) => a + b, 0) / rewards.length;
  const scoreOf = (value, answer) =>
    value === null ? { status: "failed", code: "timeout", message: "too slow" } : { status: "scored", value, answer };
  return given.map(({ reward, terms = { main: reward }, answer, ...fields }, seat) => {
    const [first] = Object.values<number | null>(terms);
    return {
      id: `${group}-${seat}`,
      group,
      reward,
      advantage: reward === null ? 0 : reward - mean,
      correct: first === null ? null : first > 0,
      group_size: members.length,
      scores: Object.fromEntries(Object.entries(terms).map(([name, value]) => [name, scoreOf(value, answer)])),
      ...shared,
      ...fields,
    };
  });
}

/** The ids of the rollouts that a figure points to, or of the groups. */
export const pointedAt = ({ examples }, figure) =>
  figure.examples
    .map(({ example, seat }) => {
      const { group, rollouts } = examples[example];
      return seat === undefined ? group : rollouts.find((rollout) => rollout.seat === seat).id;
    })
    .sort();

export const finding = ({ all }, id) => all.findings.find((found) => found.id === id);
export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).flat();
