// Reads a batch's lines into rollouts, and works out where each belongs.
import { isAscii, isUtf8, transcode } from "node:buffer";
import { type Lines, NO_SIZE, type Placement, type Route } from "../core/batch.js";
import { messageOf, RecordError } from "../core/errors.js";
import { FieldFinder } from "../core/fields.js";
import { kindOf, parseJson } from "../core/json.js";
import { keptFields } from "../core/keep.js";
import { isBlank, lineTooLong, NEWLINE } from "../core/lines.js";
import type { Plan } from "../core/plan.js";
import { fieldAt, type Reading, readRecord } from "../core/read-record.js";
import type { Rejection, Rollout } from "../core/records.js";
import { groupKey } from "../core/row.js";
import { router } from "../rewards/router.js";
import type { Part } from "./protocol.js";

/** A rollout, with all that its row needs but the scores. */
export interface Parsed {
  rollout: Rollout;
  rubric: number;
  key: string;
  kept: string;
  estimatorInput: number;
}

export class LineParser {
  readonly #plan: Plan;
  readonly #finder: FieldFinder;
  readonly #route: (task: string | undefined) => number;
  readonly #kept: (rollout: Rollout) => string;
  readonly #inputPath: string[] | undefined;

  constructor(plan: Plan) {
    this.#plan = plan;
    this.#finder = new FieldFinder(plan.map);
    this.#route = router(plan.rubrics.map(({ task }) => task));
    this.#kept = keptFields(plan.keep);
    this.#inputPath = plan.estimatorInput?.path.split(".");
  }

  /** The placement is only meaningful for a whole batch. */
  parse(lines: Lines, part: Part | undefined): { parsed: Parsed[]; placement: Placement } {
    const bytes = Buffer.from(lines.bytes.buffer, lines.bytes.byteOffset, lines.bytes.length);
    const wellEncoded = isUtf8(bytes);
    const wanted = part === undefined ? Number.POSITIVE_INFINITY : part.skip + part.count;
    const placing = new Placing(this.#route);
    const parsed: Parsed[] = [];
    let position = lines.firstPosition - 1;

    for (let line = 0, start = 0, end = 0; start < bytes.length && parsed.length < wanted; line++, start = end + 1) {
      end = bytes.indexOf(NEWLINE, start);
      if (end < 0) end = bytes.length;
      if (isBlank(bytes, start, end)) continue;
      position++;
      if (part !== undefined && line < part.line) continue;
      const text = wellEncoded ? decode(bytes, start, end) : bytes.toString(undefined, start, end);
      const before = parsed.length;
      try {
        if (end - start > this.#plan.maxLineBytes) throw new RecordError(lineTooLong(this.#plan.maxLineBytes));
        if (!wellEncoded && !isUtf8(bytes.subarray(start, end))) throw new RecordError("not valid UTF-8");
        this.#add(readRecord(parseJson(text), position, this.#finder), line, position, placing, parsed);
      } catch (error) {
        parsed.length = before;
        const reason = error instanceof SyntaxError ? `not valid JSON: ${error.message}` : messageOf(error);
        const isArray = position === 0 && text.startsWith("[");
        placing.rejections.push({
          file: lines.file,
          line: lines.lineNumbers?.[line] ?? lines.firstLine + line,
          reason: reason + (isArray ? "; the input must be JSON Lines, not one array" : ""),
          text,
        });
      }
    }
    return {
      parsed: part === undefined ? parsed : parsed.slice(part.skip, wanted),
      placement: { ...placing.placement(this.#finder.aliasesUsed()), stepFile: lines.stepFile },
    };
  }

  #add(reading: Reading, line: number, position: number, placing: Placing, parsed: Parsed[]): void {
    const { explain } = this.#plan;
    if (explain !== undefined) {
      reading.rollouts = reading.rollouts
        .filter(({ id }) => id === (explain.id ?? id))
        .slice(0, parsed.length > 0 ? 0 : 1);
      if (reading.rollouts.length === 0) return;
    }
    const key = placing.keyOf(reading);
    if (reading.kind === "marker") {
      placing.span(key, 0, reading.size);
      return;
    }
    const route = placing.routeOf(reading.task);
    const { rubric } = placing.routes[route] as Route;
    for (const rollout of reading.rollouts) {
      parsed.push({ rollout, rubric, key, kept: this.#kept(rollout), estimatorInput: this.#estimatorInput(rollout) });
    }
    // A record that is a group by itself must not fall in with an open group of the same name.
    placing.span(reading.kind === "member" ? key : `${key}\n${position}`, reading.rollouts.length, reading.size);
    for (const _ of reading.rollouts) placing.seat(line, route);
    if (reading.kind === "ungrouped") placing.ungrouped++;
  }

  #estimatorInput(rollout: Rollout): number {
    if (this.#inputPath === undefined || rollout.finish_reason === "abort") return 0;
    const value =
      this.#inputPath[0] === "completion_tokens" ? rollout.completion_tokens : fieldAt(rollout, this.#inputPath);
    if (typeof value === "number" && Math.abs(value) < 1e100) return value;
    const { estimator, path } = this.#plan.estimatorInput ?? {};
    const found = value === undefined ? "it is missing" : `it is ${typeof value === "number" ? value : kindOf(value)}`;
    throw new RecordError(`the estimator ${estimator} needs a number in ${path}, but ${found}`);
  }
}

/** V8 decodes long text with any non-ASCII in it a byte at a time. Going through UTF-16 is three times faster. */
function decode(bytes: Buffer, start: number, end: number): string {
  if (end - start < 1500) return bytes.toString(undefined, start, end);
  const line = bytes.subarray(start, end);
  return isAscii(line) ? line.toString("latin1") : transcode(line, "utf8", "utf16le").toString("utf16le");
}

/** A placement under construction. */
class Placing {
  readonly rejections: Rejection[] = [];
  readonly routes: Route[] = [];
  ungrouped = 0;
  readonly #spans: Placement["spans"] = { keys: [], counts: [], sizes: [] };
  readonly #routeByTask = new Map<string | undefined, number>();
  readonly #routeOf: number[] = [];
  readonly #lineOf: number[] = [];
  readonly #findRubric: (task: string | undefined) => number;
  #last: Reading | undefined;
  #lastKey = "";

  constructor(findRubric: (task: string | undefined) => number) {
    this.#findRubric = findRubric;
  }

  keyOf(reading: Reading): string {
    const last = this.#last;
    if (last?.group !== reading.group || last.task !== reading.task || last.step !== reading.step) {
      this.#lastKey = groupKey(reading);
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
    if (count > 0 && last >= 0 && keys[last] === key && sizes[last] === size && counts[last] !== 0) {
      (counts[last] as number) += count;
      return;
    }
    keys.push(key);
    counts.push(count);
    sizes.push(size);
  }

  seat(line: number, route: number): void {
    this.#lineOf.push(line);
    this.#routeOf.push(route);
  }

  placement(aliases: string[]): Placement {
    const { routes, rejections, ungrouped } = this;
    const [routeOf, lineOf] = [new Int32Array(this.#routeOf), new Int32Array(this.#lineOf)];
    return { count: lineOf.length, spans: this.#spans, routes, routeOf, lineOf, rejections, aliases, ungrouped };
  }
}
