// A run's tally, in words for people.

import { isCutOff } from "../model/finish-reason.js";
import { unjoinedNote } from "../records/references.js";
import { count, counted } from "../report/words.js";
import { printable } from "../telemetry/log.js";
import type { Monitor } from "../telemetry/monitor.js";
import type { Tally } from "../telemetry/tally.js";
import type { TaskTally } from "../telemetry/task-tally.js";
import { Counts } from "../telemetry/totals.js";
import { sumOf } from "../util/lists.js";

const HEADINGS = ["task", "rollouts", "mean reward", "accuracy", "groups", "flat", "unscored"];
const DROPPED = { flat: "flat groups", pass_rate: "groups outside --pass-rate" };

export function progressLine(tally: Tally, seconds: number): string {
  const { unscored, rejected, openGroups } = tally;
  const received = tally.received + tally.earlierRows;
  const [, , reward, accuracy] = cells("", [...tally.tasks.values()]);
  const counts = `${count(unscored)} unscored, ${count(rejected)} rejected, ${count(openGroups)} groups open`;
  return `${count(received)} rollouts, ${count(received / seconds)}/s, reward ${reward}, accuracy ${accuracy}, ${counts}`;
}

export function summary(tally: Tally, seconds: number): string {
  const tasks = [...tally.tasks].sort(([a], [b]) => (a < b ? -1 : 1));
  const rows = tasks.map(([name, task]) => cells(name, [task]));
  if (tasks.length > 1) rows.push(cells("all", [...tally.tasks.values()]));
  const { received, rejected } = tally;
  const totals = `${counted(received, "rollout")} in ${seconds.toFixed(1)} s (${count(received / seconds)}/s), ${count(rejected)} rejected`;
  const lines = [...(rows.length > 0 ? [...table([HEADINGS, ...rows]), ""] : []), totals, ...notes(tally)];
  return `${printable(lines.join("\n"))}\n`;
}

function cells(name: string, tasks: TaskTally[]): string[] {
  const total = (read: (task: TaskTally) => number): number => sumOf(tasks, read);
  const spreads = tasks.flatMap(({ groups }) => [...groups.values()]);
  const groups = spreads.reduce((sum, counts) => sum + counts.total, 0);
  const varied = spreads.reduce((sum, counts) => sum + counts.get("varied"), 0);
  const [rollouts, unscored] = [total(({ received }) => received.total), total((task) => task.unscored)];
  const mean = total(({ rewardTotal }) => rewardTotal.total) / (rollouts - unscored);
  return [
    name.replace(/\s/g, " "),
    count(rollouts),
    Number.isNaN(mean) ? "-" : mean.toFixed(3),
    percent(
      total((task) => task.correct),
      total((task) => task.correct + task.incorrect),
    ),
    count(groups),
    percent(groups - varied, groups),
    count(unscored),
  ];
}

function notes(tally: Tally): string[] {
  const lines: string[] = [];
  if (tally.aliases.size > 0) {
    lines.push(`Read ${[...tally.aliases].map((alias) => alias.replace("=", " from ")).join(", ")}.`);
  }
  const closings = new Counts<string>();
  for (const { groups } of tally.tasks.values()) for (const [how, spreads] of groups) closings.add(how, spreads.total);
  if ([...closings].some(([how]) => how !== "size")) {
    lines.push(`Groups closed by ${[...closings].map(([how, groups]) => `${how}: ${count(groups)}`).join(", ")}.`);
  }
  if (tally.ungrouped > 0 && closings.total > 0) {
    lines.push(`${counted(tally.ungrouped, "rollout")} had neither group nor prompt; each is a group of its own.`);
  }
  if (tally.earlierRows > 0) {
    lines.push(
      `A trajectory counts as one rollout, so the figures leave out ${counted(tally.earlierRows, "earlier row")}.`,
    );
  }
  if (tally.unjoined > 0) lines.push(unjoinedNote(counted(tally.unjoined, "rollout")));
  if (tally.late > 0) lines.push(`${counted(tally.late, "rollout")} came late, after the group had timed out.`);
  for (const [drop, rollouts] of tally.dropped)
    lines.push(`${counted(rollouts, "rollout")} dropped from ${DROPPED[drop]}.`);
  const reasons = [...tally.tasks.values()].flatMap(({ received }) => [...received]);
  const cutOff = sumOf(reasons, ([reason, rollouts]) => (isCutOff(reason) ? rollouts : 0));
  if (cutOff > 0) lines.push(`${counted(cutOff, "rollout")} (${percent(cutOff, tally.received)}) had been cut off.`);
  for (const [task, { terms }] of tally.tasks) {
    const where = tally.tasks.size > 1 ? ` of ${task}` : "";
    for (const [term, { failures, outcomes, changes, count: values, last }] of terms) {
      if (values > 1 && changes === 0)
        lines.push(`${term} gave ${last} for all ${counted(values, "rollout")}${where} that it scored.`);
      for (const [code, message] of failures) {
        lines.push(
          `${term} failed on ${counted(outcomes.get(code), "rollout")}${where} (${code}), first with: ${message}`,
        );
      }
    }
  }
  return lines;
}

function table(rows: string[][]): string[] {
  const widths = HEADINGS.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const pad = (cell: string, column: number): string => cell[column === 0 ? "padEnd" : "padStart"](widths[column] ?? 0);
  return rows.map((row) => row.map(pad).join("  "));
}

function percent(part: number, whole: number): string {
  return whole === 0 ? "-" : `${((100 * part) / whole).toFixed(1)}%`;
}

/** One for each run that got any input. */
export function summaries({ runs, recorded }: Monitor, seconds: number): string {
  const used = [...runs].filter(([, tally]) => tally.received + tally.rejected > 0);
  const heading = (name: string): string => (runs.size > 1 ? `\nrun ${printable(name)}\n` : "");
  const leftOut = recorded.left_out > 0 ? `${counted(recorded.left_out, "rollout")} could not be recorded.\n` : "";
  return used.map(([name, tally]) => heading(name) + summary(tally, seconds)).join("") + leftOut;
}
