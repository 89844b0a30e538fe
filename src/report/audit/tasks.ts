import { clip } from "../../util/errors.js";
import type { Inspected } from "./inspect.js";
import { type AuditOptions, SliceTally } from "./slice.js";

/** Smaller tasks than these are taken together, so that input cannot grow the report. */
const NAMED_TASKS = 20;
/** At this many, the smaller half are taken together at once, so that input cannot grow the memory. */
const MAX_TASKS = 400;
const OTHER_TASKS = "(other tasks)";

/** A tally for each of the largest tasks, and one for all the rest. */
export class TaskTallies {
  readonly #options: AuditOptions;
  readonly #own = new Map<string | null, SliceTally>();
  readonly #others: SliceTally;
  /** The tasks that are among the others. They stay there, since a figure of only their later groups would be wrong. */
  readonly #merged = new Set<string | null>();

  constructor(options: AuditOptions) {
    this.#options = options;
    this.#others = new SliceTally(OTHER_TASKS, options);
  }

  add(group: Inspected): void {
    const task = group.task === undefined ? null : clip(group.task, 100);
    if (!this.#own.has(task) && !this.#merged.has(task)) {
      if (this.#own.size === MAX_TASKS) this.#keepLargest(MAX_TASKS / 2);
      this.#own.set(task, new SliceTally(task, this.#options));
    }
    (this.#own.get(task) ?? this.#others).add(group);
  }

  /** The largest first. */
  close(): SliceTally[] {
    return [...this.#keepLargest(NAMED_TASKS), this.#others].filter(({ rollouts }) => rollouts > 0).sort(bySize);
  }

  #keepLargest(count: number): SliceTally[] {
    const tallies = [...this.#own.values()].sort(bySize);
    for (const tally of tallies.splice(count)) {
      this.#others.merge(tally);
      this.#own.delete(tally.task);
      this.#merged.add(tally.task);
    }
    return tallies;
  }
}

function bySize(a: SliceTally, b: SliceTally): number {
  return b.rollouts - a.rollouts;
}
