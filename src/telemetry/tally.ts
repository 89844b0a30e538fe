import type { Route } from "../model/assignment.js";
import type { Scores, Scoring } from "../model/events.js";
import type { FinishedGroup, Results } from "../model/group.js";
import { ofAttempts } from "../model/group.js";
import type { RubricSpec } from "../model/plan.js";
import type { ScoredRollout } from "../model/scored.js";
import { isFinal } from "../model/trajectory.js";
import { clip } from "../util/errors.js";
import { sumOf } from "../util/lists.js";
import type { Counting } from "./task-tally.js";
import { TaskTally } from "./task-tally.js";
import { Counts } from "./totals.js";

/** Tasks past this many are counted together as `other`, unless a rubric names them, so input cannot grow the labels. */
const MAX_TASKS = 32;

export const DISCARDS = ["rejected", "duplicate", "flat", "pass_rate", "abandoned"] as const;
export type Discard = (typeof DISCARDS)[number];

/** Why a finished group is left out. */
export type Drop = Extract<Discard, "flat" | "pass_rate">;

/** Hears of all that has been scored, also of what is then dropped. It must never wait, nor throw. */
export interface Observer {
  /** `task` is its label in the metrics. */
  add(results: Results, run: string, task: string): void;
  close(): Promise<void>;
}

/** What the tallies of all runs share. */
interface Totals extends Counting {
  rubrics: readonly RubricSpec[];
  discarded: Counts<Discard>;
  observers: readonly Observer[];
}

/** Everything that a run has counted. The summary and the metrics both read it. */
export class Tally {
  readonly tasks = new Map<string, TaskTally>();
  /** As `reference=ground_truth`. */
  readonly aliases = new Set<string>();
  rejected = 0;
  /** Rows that do not stand for their trajectory, or are not yet known to. Nothing else counts them. */
  earlierRows = 0;
  readonly dropped = new Counts<Drop>();
  late = 0;
  ungrouped = 0;
  unjoined = 0;
  step: number | undefined;
  /** One for each stream of the run. */
  readonly open = new Set<{ count: number; bytes: number }>();
  /** Whether the input was stopped before its end. */
  interrupted = false;
  readonly #termNames: string[][];
  readonly #configured: Set<string>;
  readonly #totals: Totals;
  readonly #run: string;

  constructor(totals: Totals, run: string) {
    this.#run = run;
    const { rubrics } = totals;
    this.#termNames = rubrics.map(({ terms }) => terms.map(({ name }) => name));
    this.#configured = new Set(["default", ...rubrics.map(({ task }) => task)]);
    this.#totals = totals;
  }

  get openGroups(): number {
    return sumOf(this.open, ({ count }) => count);
  }

  get received(): number {
    return [...this.tasks.values()].reduce((sum, task) => sum + task.received.total, 0);
  }

  get unscored(): number {
    return [...this.tasks.values()].reduce((sum, task) => sum + task.unscored, 0);
  }

  addScoring(event: Scoring): void {
    if (event.type === "scores") this.#addScores(event);
    else if (event.type === "end") this.interrupted = event.closedBy === "shutdown";
    else if (event.type === "refused" && !event.rejection.continues) this.addRejected(1);
    else if (event.type === "assigned") {
      this.addRejected(event.assignment.rejections.length);
      this.step = event.assignment.step ?? this.step;
      this.ungrouped += event.assignment.ungrouped;
      this.unjoined += event.assignment.unjoined;
      for (const alias of event.assignment.aliases) this.aliases.add(alias);
    }
  }

  /** Those that still wait for their group are left for later. */
  addScored(rollouts: ScoredRollout[], { task, rubric }: Route): void {
    const scored = rollouts.some(({ partial }) => partial) ? rollouts.filter(({ partial }) => !partial) : rollouts;
    this.#task(task).addScored(scored, this.#termNames[rubric] as string[]);
  }

  addGroup(whole: FinishedGroup, drop?: Drop): void {
    const uncounted = whole.finals?.filter((index) => !isFinal(whole.segments?.[index])) ?? [];
    this.earlierRows -= uncounted.length;
    if (uncounted.length > 0)
      this.addScored(
        uncounted.map((index) => whole.members[index] as ScoredRollout),
        whole.route,
      );
    const group = ofAttempts(whole);
    this.#task(group.route.task).addGroup(group, drop === undefined);
    this.observe(whole);
    if (group.late) this.late += group.members.length;
    if (drop === undefined) return;
    this.dropped.add(drop, group.members.length);
    this.#totals.discarded.add(drop, group.members.length);
  }

  observe(results: Results): void {
    for (const observer of this.#totals.observers) observer.add(results, this.#run, this.#labelOf(results.route.task));
  }

  /** A row that went out without a group. */
  addRow({ task }: Route, { reward }: ScoredRollout): void {
    this.#task(task).emitted[reward === null ? "unscored" : "scored"]++;
  }

  addRejected(count: number): void {
    this.rejected += count;
    this.#totals.discarded.add("rejected", count);
  }

  #addScores({ assignment: { routes, routeOf, segments }, from, rollouts }: Scores): void {
    for (let start = 0, end = 1; start < rollouts.length; start = end++) {
      const route = routeOf[from + start] as number;
      while (end < rollouts.length && routeOf[from + end] === route) end++;
      const rows = rollouts.slice(start, end);
      const finals = segments ? rows.filter((_, at) => isFinal(segments[from + start + at])) : rows;
      this.earlierRows += rows.length - finals.length;
      this.addScored(finals, routes[route] as Route);
    }
  }

  #labelOf(task = "default"): string {
    if (this.tasks.has(task)) return task;
    const name = clip(task, 100);
    return this.tasks.size < MAX_TASKS || this.tasks.has(name) || this.#configured.has(task) ? name : "other";
  }

  #task(task: string | undefined): TaskTally {
    const label = this.#labelOf(task);
    return this.tasks.get(label) ?? (this.tasks.set(label, new TaskTally(this.#totals)).get(label) as TaskTally);
  }
}
