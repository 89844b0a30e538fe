import { findingsOf } from "../findings/findings.js";
import { unavailableIn } from "../findings/unavailable.js";
import { scriptJson } from "../html.js";
import { type Measures, REPORT_VERSION, type Report, type Slice, type Source } from "../shape.js";
import { Gallery } from "./gallery.js";
import { idLists } from "./id-lists.js";
import type { Inspected } from "./inspect.js";
import { type AuditOptions, SliceTally } from "./slice.js";
import { TaskTallies } from "./tasks.js";

/** The findings, the pointers and the script still fit beside these two in 5 MB. */
const MAX_BYTES = { figuresAndExamples: 3_100_000, ids: 750_000 };
const NO_TASK = "(no task)";

/** Takes a run's groups one at a time, in memory that does not grow with them. */
export class Audit {
  readonly #options: AuditOptions;
  readonly #tasks: TaskTallies;
  readonly #gallery = new Gallery();

  constructor(options: AuditOptions) {
    this.#options = options;
    this.#tasks = new TaskTallies(options);
  }

  add(group: Inspected): void {
    this.#tasks.add(group);
    this.#gallery.offer(group);
  }

  report(source: Source): Report {
    const gallery = this.#gallery;
    const tallies = this.#tasks.close();
    const whole = tallies.reduce((sum, tally) => sum.merge(tally), new SliceTally(null, this.#options));
    const all = whole.result(gallery.citer(0), gallery.citer(1));
    const tasks = (tallies.length > 1 ? tallies : []).map((tally) => ({
      ...tally.result(gallery.citer(2, 3), gallery.citer(3, 1)),
      task: tally.task ?? NO_TASK,
    }));
    const examples = gallery.close(MAX_BYTES.figuresAndExamples - Buffer.byteLength(scriptJson([all, tasks])));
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
      lists: idLists(gallery.citations, MAX_BYTES.ids),
    };
  }
}
