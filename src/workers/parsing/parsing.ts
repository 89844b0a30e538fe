// Turns one batch's records into rollouts, and works out where each belongs.

import { TOKENS } from "../../advantages/estimator.js";
import type { GroupAssignment, Route } from "../../model/assignment.js";
import type { Lines } from "../../model/batch.js";
import { wholeRecordKey } from "../../model/group-key.js";
import type { Score } from "../../model/output.js";
import type { Plan } from "../../model/plan.js";
import type { RolloutRecord } from "../../model/rollout.js";
import { NOT_LAST } from "../../model/trajectory.js";
import { factFields } from "../../records/fact-fields.js";
import { FieldFinder } from "../../records/fields.js";
import { type Kept, keptFields, recordedTexts } from "../../records/keep.js";
import { fieldAt, type Reading, readRecord, stepOfFile } from "../../records/read-record.js";
import { ReferenceJoiner } from "../../records/references.js";
import { SegmentReader } from "../../records/segments.js";
import { reshaped } from "../../records/shapes.js";
import { router } from "../../rewards/router.js";
import { readTranscript } from "../../transcript/read.js";
import { RecordError, reasonOf } from "../../util/errors.js";
import { isObject, type Json, kindOf } from "../../util/json.js";
import { type Needs, payloadsOf } from "../payload.js";
import type { BatchPart } from "../threads/protocol.js";
import { GroupAssigner } from "./group-assigner.js";
import { type Lazy, wholeGroupExtras } from "./whole-group.js";

const PAST_LIMIT = { code: "past_limit" } as const;

/** A rollout, with all that its row needs but the scores. */
export interface Parsed {
  rollout: RolloutRecord;
  line: number;
  rubric: number;
  key: string;
  kept: Lazy;
  estimatorInput: number;
  /** Only if its rubric has terms in other processes. */
  payload: Lazy | undefined;
  /** The score of every term, if none is to be called. */
  instead: Score | undefined;
}

/** What a worker works out from the plan once, and reads every batch by. */
export class Rules {
  readonly plan: Plan;
  readonly finder: FieldFinder;
  readonly route: (task: string | undefined) => number;
  readonly kept: Kept;
  /** For each rubric, whether any of its terms runs in another process. */
  readonly hosted: readonly boolean[];
  /** For each rubric. */
  readonly needs: Needs[];
  /** The last record that the references file did not have. */
  unjoined: Json | undefined;
  readonly #joiner: ReferenceJoiner | undefined;
  readonly #segments: SegmentReader;
  readonly #inputPath: string[] | undefined;

  constructor(plan: Plan, hosted: readonly boolean[]) {
    this.plan = plan;
    this.hosted = hosted;
    this.finder = new FieldFinder(plan.map);
    this.#segments = new SegmentReader(plan.map);
    this.route = router(plan.rubrics.map(({ task }) => task));
    this.kept = extraFields(plan);
    this.needs = plan.rubrics.map(({ terms }) => ({
      needs: terms.flatMap(({ needs = [] }) => needs),
      transcript: plan.transcript,
    }));
    this.#inputPath = plan.estimatorInput?.path.split(".");
    this.#joiner = plan.references && new ReferenceJoiner(plan.references, plan.map);
  }

  /** A record in a rollout's shape and with its references: the very same one, unless that took a change. */
  completed(record: Json): Json {
    if (!isObject(record)) return record;
    const shaped = reshaped(this.finder.respelt(record), this.plan.map);
    if (this.#joiner === undefined) return shaped;
    const joined = this.#joiner.join(shaped);
    if (joined === shaped) this.unjoined = shaped;
    return joined;
  }

  read(completed: Json, position: number, fileStep?: number): Reading {
    return readRecord(completed, position, this.finder, fileStep, this.#segments);
  }

  /** A trajectory's tokens are those of all its rows. Any other number is its last row's. */
  estimatorInput(rollout: RolloutRecord, isEarlier: boolean): number {
    if (this.#inputPath === undefined || rollout.finish_reason === "abort") return 0;
    const isTokens = this.#inputPath[0] === TOKENS;
    if (isEarlier && !isTokens) return 0;
    const value = isTokens ? rollout.completion_tokens : fieldAt(rollout, this.#inputPath);
    if (typeof value === "number" && Math.abs(value) < 1e100) return value;
    const { estimator, path } = this.plan.estimatorInput ?? {};
    const found = value === undefined ? "it is missing" : `it is ${typeof value === "number" ? value : kindOf(value)}`;
    throw new RecordError(`the estimator ${estimator} needs a number in ${path}, but ${found}`);
  }
}

/** What a row has besides its own fields. */
function extraFields({ extraFields: extra, keep, map, transcript }: Plan): Kept {
  if (extra?.kind === "facts") return factFields(extra, transcript);
  const kept = keptFields(keep, map);
  if (extra === undefined) return kept;
  if (extra.kind === "texts") return (rollout, ...rest) => kept(rollout, ...rest) + recordedTexts(rollout);
  return (rollout, ...rest) => {
    const aside = readTranscript(rollout, transcript).setAside();
    return kept(rollout, ...rest) + (aside.length > 0 ? `,"set_aside":${JSON.stringify(aside)}` : "");
  };
}

/** One batch, or one part of it, while it is being read. */
export class Parsing {
  readonly rules: Rules;
  readonly lines: Lines;
  readonly assigner: GroupAssigner;
  /** Lines before this one belong to other workers. */
  readonly fromLine: number;
  /** For the records that are added from now on. */
  instead: Score | undefined;
  readonly #parsed: Parsed[] = [];
  readonly #fileStep: number | undefined;
  readonly #skip: number;
  readonly #wanted: number;
  /** How many of `#parsed` came from records that were read whole. */
  #sound = 0;

  constructor(rules: Rules, lines: Lines, part: BatchPart | undefined) {
    this.rules = rules;
    this.lines = lines;
    this.assigner = new GroupAssigner(rules.route);
    this.fromLine = part?.line ?? 0;
    this.#fileStep = stepOfFile(lines.file);
    this.#skip = part?.skip ?? 0;
    this.#wanted = part === undefined ? Number.POSITIVE_INFINITY : part.skip + part.count;
  }

  get done(): boolean {
    return this.#parsed.length >= this.#wanted;
  }

  /** `source` is the record's JSON, if it came as that. */
  addRecord(record: Json, source: string | undefined, line: number, position: number): void {
    const completed = this.rules.completed(record);
    const reading = this.rules.read(completed, position, this.#fileStep);
    this.add(reading, completed === record ? source : undefined, line, position);
  }

  /** Without `grouped`, the rollouts get no advantages, so they need not carry what the estimator reads. */
  add(reading: Reading, source: string | undefined, line: number, position: number, grouped = true): void {
    const { rules, assigner } = this;
    const parsed = this.#parsed;
    const { select } = rules.plan;
    if (select !== undefined) {
      reading.rollouts = reading.rollouts
        .filter(({ id }) => id === (select.id ?? id))
        .slice(0, parsed.length > 0 ? 0 : 1);
      if (reading.rollouts.length === 0) return;
    }
    const key = assigner.keyOf(reading);
    if (reading.kind === "marker") {
      assigner.span(key, 0, reading.size);
      return;
    }
    const route = assigner.routeOf(reading.task);
    const { rubric } = assigner.routes[route] as Route;
    // Without a group, nothing can tell which of the rows that do not say so is the last.
    const segment = grouped || reading.segment?.last !== undefined ? reading.segment : undefined;
    const isEarlier = segment?.last === false;
    const instead = isEarlier ? NOT_LAST : this.instead;
    const isHosted = rules.hosted[rubric] && instead === undefined;
    const needs = rules.needs[rubric] as Needs;
    const extras =
      reading.kind === "whole"
        ? wholeGroupExtras(reading, rules.kept, assigner.run, isHosted ? needs : undefined)
        : undefined;
    for (let index = 0; index < reading.rollouts.length; index++) {
      const rollout = reading.rollouts[index] as RolloutRecord;
      parsed.push({
        rollout,
        line,
        rubric,
        key,
        kept: extras?.kept(index) ?? rules.kept(rollout, assigner.run, undefined, segment),
        estimatorInput: grouped ? rules.estimatorInput(rollout, isEarlier) : 0,
        payload: extras ? extras.payload(index) : isHosted ? payloadsOf(reading, source, needs)(0) : undefined,
        instead,
      });
    }
    this.#sound = parsed.length;
    assigner.span(
      reading.kind === "member" || segment !== undefined ? key : wholeRecordKey(key, position),
      reading.rollouts.length,
      reading.size,
    );
    for (const _ of reading.rollouts) assigner.addRollout(line, route, segment);
    if (reading.kind === "ungrouped" && !isEarlier) assigner.ungrouped++;
    if (reading.rollouts[0]?.fields === rules.unjoined) assigner.unjoined += reading.rollouts.length;
  }

  reject(error: unknown, line: number, text: string): void {
    this.#parsed.length = this.#sound;
    const reason = reasonOf(error);
    const { file, firstLine, lineNumbers } = this.lines;
    const details = error instanceof RecordError ? error.details : error instanceof RangeError ? PAST_LIMIT : undefined;
    this.assigner.rejections.push({ file, line: lineNumbers?.[line] ?? firstLine + line, reason, text, ...details });
  }

  rollouts(): Parsed[] {
    return this.lines.requests?.assignOnly ? [] : this.#parsed.slice(this.#skip, this.#wanted);
  }

  /** Only meaningful for a whole batch. */
  assignment(arrivedAt: number): GroupAssignment {
    const { file, stepFile, requests } = this.lines;
    const assignment = this.assigner.assignment(this.rules.finder.aliasesUsed(), arrivedAt);
    return {
      ...assignment,
      count: requests?.assignOnly ? 0 : assignment.count,
      file,
      stepFile,
      distinguishedBy: this.rules.finder.distinguishedBy,
    };
  }
}
