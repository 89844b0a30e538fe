import { type GroupAssignment, NO_SIZE, type Route, type SpanRecords } from "../../model/assignment.js";
import { groupKey } from "../../model/group-key.js";
import type { Rejection } from "../../model/rejection.js";
import type { Segment, Segments } from "../../model/trajectory.js";
import type { Reading } from "../../records/read-record.js";

/** An assignment under construction. */
export class GroupAssigner {
  readonly rejections: Rejection[] = [];
  readonly routes: Route[] = [];
  /** Kept only for requests, where each span is one record. */
  records: SpanRecords | undefined;
  /** The name of the run, unless it is the default one. */
  run: string | undefined;
  ungrouped = 0;
  unjoined = 0;
  readonly #spans: GroupAssignment["spans"] = { keys: [], counts: [], sizes: [] };
  readonly #routeByTask = new Map<string | undefined, number>();
  readonly #routeOf: number[] = [];
  readonly #lineOf: number[] = [];
  readonly #findRubric: (task: string | undefined) => number;
  #segments: Segments | undefined;
  #last: Reading | undefined;
  #lastKey = "";

  constructor(findRubric: (task: string | undefined) => number) {
    this.#findRubric = findRubric;
  }

  keyOf(reading: Reading): string {
    const last = this.#last;
    if (last?.group !== reading.group || last.task !== reading.task || last.step !== reading.step) {
      this.#lastKey = groupKey(reading, this.run);
    }
    this.#last = reading;
    return this.#lastKey;
  }

  routeOf(task: string | undefined): number {
    let index = this.#routeByTask.get(task);
    if (index === undefined) {
      index = this.routes.push({ task, rubric: this.#findRubric(task) }) - 1;
      this.#routeByTask.set(task, index);
    }
    return index;
  }

  span(key: string, count: number, size = NO_SIZE): void {
    const { keys, counts, sizes } = this.#spans;
    const last = keys.length - 1;
    const mayExtend = count > 0 && last >= 0 && this.records === undefined;
    if (mayExtend && keys[last] === key && sizes[last] === size && counts[last] !== 0) {
      (counts[last] as number) += count;
      return;
    }
    keys.push(key);
    counts.push(count);
    sizes.push(size);
  }

  addRollout(line: number, route: number, segment: Segment | undefined): void {
    if (segment !== undefined) {
      this.#segments ??= [];
      this.#segments[this.#lineOf.length] = segment;
    }
    this.#lineOf.push(line);
    this.#routeOf.push(route);
  }

  assignment(aliases: string[], arrivedAt: number): GroupAssignment {
    const { routes, rejections, ungrouped, unjoined, records } = this;
    const [routeOf, lineOf] = [new Int32Array(this.#routeOf), new Int32Array(this.#lineOf)];
    const [count, spans, step] = [lineOf.length, this.#spans, this.#last?.step];
    return {
      count,
      spans,
      records,
      routes,
      routeOf,
      lineOf,
      segments: this.#segments,
      rejections,
      aliases,
      ungrouped,
      unjoined,
      step,
      arrivedAt,
    };
  }
}
