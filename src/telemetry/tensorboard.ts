// Writes a run's figures by training step, for `--tensorboard`.

import { readdirSync } from "node:fs";
import { appendFile, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import type { Results } from "../model/group.js";
import { stepOf } from "../model/group-key.js";
import type { RubricSpec } from "../model/plan.js";
import { messageOf } from "../util/errors.js";
import { hashText } from "../util/hash.js";
import { type Log, occasionally } from "../util/log.js";
import { writableFolder } from "../util/paths.js";
import { atMost } from "../util/time.js";
import { firstEvent, restartEvent, scalarsEvent } from "./event-file.js";
import { DEFAULT_RUN } from "./monitor.js";
import { type Spread, StepFigures } from "./step-figures.js";
import type { Observer } from "./tally.js";

/** A step is written once it has had no rollout for this long. */
const QUIET_MS = 5000;
const CLOSE_MS = 10_000;
/** Steps further back than this many are final. */
const MAX_STEPS = 20_000;
const MAX_GROUPS = 100_000;
const ROLLOUTS_PER_POINT = 1000;
const WITHOUT_STEP = "by-thousand-rollouts";

interface Step {
  figures: StepFigures;
  /** Whether it has had a rollout since the last look, and since it was last written. */
  active: boolean;
  changed: boolean;
}

/** One of TensorBoard's runs, which is a folder. */
class Series {
  rollouts = 0;
  /** Steps below this one have been forgotten. */
  firstStep = 0;
  readonly #folder: string;
  readonly #steps = new Map<number, Step>();
  #file: string | undefined;
  #lastWritten = -1;

  constructor(folder: string) {
    this.#folder = folder;
  }

  at(number: number): StepFigures {
    const step = this.#steps.get(number) ?? { figures: new StepFigures(), active: true, changed: true };
    step.active = step.changed = true;
    this.#steps.set(number, step);
    return step.figures;
  }

  /** TensorBoard takes steps only in order, so one that has changed is written again with all that follow it. */
  async write(isLast: boolean): Promise<void> {
    const steps = [...this.#steps].sort(([a], [b]) => a - b);
    const isDue = ({ changed, active }: Step): boolean => changed && (isLast || !active);
    const [from] = steps.find(([, step]) => isDue(step)) ?? [];
    const to = Math.max(steps.findLast(([, step]) => isDue(step))?.[0] ?? -1, this.#lastWritten);
    for (const [, step] of steps) step.active = false;
    if (from === undefined) return;

    const due = steps.filter(([number]) => from <= number && number <= to);
    const events = due.map(([number, { figures }]) => scalarsEvent(number, figures.scalars()));
    // Some readers ignore the first restart that they see.
    if (from <= this.#lastWritten || this.#file === undefined) events.unshift(restartEvent(from));
    for (const [, step] of due) step.changed = false;
    this.#lastWritten = to;
    for (const [number] of steps.slice(0, -MAX_STEPS).filter(([number]) => number <= to)) {
      this.#steps.delete(number);
      this.firstStep = number + 1;
    }
    await this.#append(events).catch((error) => {
      // Nothing after half an event can be read, so the next try starts another file.
      this.#file = undefined;
      for (const [, step] of due) step.changed = true;
      throw error;
    });
  }

  async #append(events: Buffer[]): Promise<void> {
    const first = this.#file === undefined ? [firstEvent()] : [];
    this.#file ??= join(this.#folder, `events.out.tfevents.${Math.floor(Date.now() / 1000)}.rollscore.${process.pid}`);
    await mkdir(this.#folder, { recursive: true });
    await appendFile(this.#file, Buffer.concat([...first, ...events]));
  }
}

export class TensorBoard implements Observer {
  readonly #folder: string;
  readonly #log: Log;
  readonly #tags: string[][];
  readonly #series = new Map<string, Series>();
  /** Of the groups whose rollouts get only their rewards, and may come one at a time. */
  readonly #spreads = new LRUCache<string, Spread>({ max: MAX_GROUPS });
  readonly #mayWarn = occasionally(1);
  readonly #timer = setInterval(() => this.#writeIfIdle(), QUIET_MS).unref();
  #writing: Promise<void> | undefined;

  constructor(folder: string, rubrics: readonly RubricSpec[], log: Log) {
    this.#folder = unusedFolder(writableFolder(folder));
    if (this.#folder !== folder) log.info(`${folder} has figures already, so these go to ${this.#folder}`);
    this.#log = log;
    this.#tags = rubrics.map(({ terms }) => terms.map(({ name }) => `terms/${name}`));
  }

  add({ key, route, members, finals, places, advantages, late, isAlone }: Results, run: string, task: string): void {
    const stated = stepOf(key);
    const series = this.#seriesOf(run, stated !== undefined);
    const step = Number(stated ?? Math.floor(series.rollouts / ROLLOUTS_PER_POINT));
    const attempts = members.filter((_, index) => finals?.includes(index) ?? places?.[index]?.last !== false);
    if (attempts.length === 0 || step < series.firstStep) return;
    series.rollouts += attempts.length;
    const name = advantages === undefined ? `${step} ${key}` : undefined;
    const spread = (name && this.#spreads.get(name)) || { scored: 0, first: 0, flat: true };
    if (name !== undefined) this.#spreads.set(name, spread);
    series.at(step).add(task, attempts, this.#tags[route.rubric] as string[], late || isAlone ? undefined : spread);
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    const written = Promise.resolve(this.#writing).then(() => this.#write(true));
    if (!(await atMost(CLOSE_MS, written))) this.#log.warn(`the last steps may be missing from ${this.#folder}`);
  }

  #seriesOf(run: string, hasStep: boolean): Series {
    const name = `${Number(hasStep)}${run}`;
    const known = this.#series.get(name);
    if (known !== undefined) return known;
    const folder = join(this.#folder, run === DEFAULT_RUN ? "" : folderName(run), hasStep ? "" : WITHOUT_STEP);
    if (!hasStep) this.#log.info(`rollouts without a step go to ${folder}, a thousand to each point`);
    return this.#series.set(name, new Series(folder)).get(name) as Series;
  }

  #writeIfIdle(): void {
    this.#writing ??= this.#write(false).finally(() => (this.#writing = undefined));
  }

  async #write(isLast: boolean): Promise<void> {
    for (const series of this.#series.values()) {
      await series.write(isLast).catch((error) => {
        if (this.#mayWarn()) this.#log.warn(`cannot write to ${this.#folder}: ${messageOf(error)}`);
      });
    }
  }
}

/** Writing a step again would erase the later ones that an earlier process wrote. */
function unusedFolder(folder: string): string {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  if (!names.some((name) => /tfevents.*rollscore/.test(name))) return folder;
  return join(folder, `from-${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}-${process.pid}`);
}

/** A client names its run, and must not name a path by that. */
function folderName(run: string): string {
  const plain = run.replace(/[^\w.-]|^\./g, "_");
  return plain === run ? run : `${plain}-${hashText(run).slice(0, 6)}`;
}
