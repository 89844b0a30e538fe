import { clip } from "../../util/errors.js";
import { findingsOf } from "../findings/findings.js";
import { unavailableIn } from "../findings/unavailable.js";
import type { RunGroup } from "../group.js";
import { scriptJson } from "../html.js";
import { type Measures, REPORT_VERSION, type Report, type Slice, type Source } from "../shape.js";
import { Gallery } from "./gallery.js";
import { inspect } from "./inspect.js";
import { type AuditOptions, SliceTally } from "./slice.js";

/** Tasks past this many are taken together, so that input cannot grow the report. */
const MAX_TASKS = 20;
/** For the figures and the examples. The findings, the pointers and the script still fit beside them in 5 MB. */
const MAX_BYTES = 3_600_000;
const OTHER_TASKS = "(other tasks)";
const NO_TASK = "(no task)";

/** Takes a run's groups one at a time, in memory that does not grow with them. */
export class Audit {
  readonly #options: AuditOptions;
  readonly #all: SliceTally;
  readonly #tasks = new Map<string | null, SliceTally>();

  constructor(options: AuditOptions) {
    this.#options = options;
    this.#all = new SliceTally(null, options);
  }

  add(group: RunGroup, oldAdvantages?: number[]): void {
    const inspected = inspect(group, oldAdvantages);
    const named = group.task === undefined ? null : clip(group.task, 100);
    const task = this.#tasks.has(named) || this.#tasks.size < MAX_TASKS ? named : OTHER_TASKS;
    const tally = this.#tasks.get(task) ?? new SliceTally(task ?? NO_TASK, this.#options);
    this.#tasks.set(task, tally);
    tally.add(inspected, task);
    this.#all.add(inspected, task);
  }

  report(source: Source): Report {
    const gallery = new Gallery();
    const all = this.#all.result(gallery.citer(0), gallery.citer(1));
    const tasks = (this.#tasks.size > 1 ? [...this.#tasks.values()] : [])
      .sort((a, b) => b.rollouts - a.rollouts)
      .map((tally) => tally.result(gallery.citer(2, 3), gallery.citer(3, 1)));
    const examples = gallery.close(MAX_BYTES - Buffer.byteLength(scriptJson([all, tasks])));
    const complete = (slice: Measures, parts: Measures[] = []): Slice => ({
      ...slice,
      findings: findingsOf(slice, parts, slice === all ? source.rejected : 0),
      unavailable: unavailableIn(slice, source),
    });
    return {
      version: REPORT_VERSION,
      source,
      all: complete(all, tasks),
      tasks: tasks.map((task) => complete(task)),
      examples,
    };
  }
}
