// The stream of rollouts that are taken in now and delivered with their groups.

import { identity, type MonoTypeOperatorFunction, pipe, Subject, takeUntil } from "rxjs";
import type { GroupAssignment, SpanRecords } from "../model/assignment.js";
import type { Scoring } from "../model/events.js";
import type { FinishedGroup } from "../model/group.js";
import { hasScripts } from "../model/plan.js";
import type { Rejection } from "../model/rejection.js";
import type { CollectOptions } from "../pipeline/collect.js";
import type { Engine } from "../pipeline/engine.js";
import { Stream } from "../pipeline/stream.js";
import { type Arrival, Capacity, type TurnedAway } from "./capacity.js";
import type { SeenKeys } from "./idempotency-keys.js";
import { Intake, indexIn, type QueuedRequest, type Share } from "./intake.js";
import { OTHER_CONTENT, Retries, rejectionOf, type Upload } from "./outcome.js";
import { Refusal } from "./refusal.js";
import { countOf, type RequestRecords } from "./request-records.js";
import { sift } from "./sift.js";
import { runLabel } from "./store.js";

const ACCEPTED_AHEAD = 4096;

/** What is known of records that were stored before they came here. */
interface Stored extends Pick<QueuedRequest, "positions" | "instead"> {
  offsets: number[];
  /** Set if their sender has been answered already, so that they cannot be refused. Tells whether to leave them for later. */
  owed?: (() => boolean) | undefined;
}

interface QueuedUpload extends QueuedRequest, Partial<Stored> {
  upload: Upload;
  unassigned: number;
  duplicates: number;
  rejections: Rejection[];
  /** How many of the rejections are of records that could be read. */
  declined: number;
  /** Why some of its records did not fit, if any did not. */
  shortage?: string;
  /** Whether it can no longer be refused whole. */
  partlyTaken?: boolean;
  resolve(): void;
  reject(refusal: Refusal): void;
}

/** How a journal follows the stream. */
interface Journalling extends Pick<CollectOptions, "changes"> {
  /** Sees the records that were let in, before the terms in other processes are called. */
  admitted: MonoTypeOperatorFunction<Scoring>;
  scored: MonoTypeOperatorFunction<Scoring>;
}

interface UploadsOptions {
  run: string;
  idempotencyKeys: SeenKeys;
  deliver(groups: FinishedGroup[]): void;
  /** Gets each group that `--drop-flat` leaves out. */
  drop(group: FinishedGroup): void;
  pushingBack(): boolean;
  onRejected(rejection: Rejection): void;
  /** How many rollouts are accepted without delay, however slow their rewards. */
  ahead?: number | undefined;
  paceMs?: number | undefined;
  journal?: Journalling;
}

export class Uploads {
  /** Settles when the stream has drained and its groups are out, or it has failed. */
  readonly done: Promise<void>;
  readonly intake: Intake<QueuedUpload>;
  readonly stream: Stream;
  readonly #options: UploadsOptions;
  readonly #abandoned = new Subject<void>();
  readonly #turnedAway = new WeakMap<Upload, TurnedAway>();
  /** Counted over all requests, so that default ids differ within a run. */
  #position = 0;
  #unfinished = 0;

  constructor(engine: Engine, options: UploadsOptions) {
    const { run, journal, pushingBack, ahead = ACCEPTED_AHEAD } = options;
    const stream = new Stream(engine, {
      run,
      live: true,
      pushingBack,
      leastAhead: ahead,
      guarded: true,
      changes: journal?.changes,
    });
    this.stream = stream;
    this.#options = options;
    // Scoring a retry with a built-in is cheaper than waiting to hear that it is one. A user's reward may cost money.
    const masked = hasScripts(engine.settings.plan);
    this.intake = new Intake(runLabel(run), () => engine.batchBytes, {
      inOrder: journal !== undefined,
      masked,
      paceMs: options.paceMs,
    });
    const gate = sift((assignment) => this.#admit(assignment));
    const dropped = (group: FinishedGroup): void => {
      this.#unfinished -= group.members.length;
      options.drop(group);
    };
    this.done = stream
      .admit(this.intake)
      .pipe(
        stream.score(() => {}, pipe(gate, journal?.admitted ?? identity)),
        journal?.scored ?? identity,
        stream.collect(),
        stream.finish(dropped),
        takeUntil(this.#abandoned),
      )
      .forEach((groups) => {
        for (const { members } of groups) this.#unfinished -= members.length;
        options.deliver(groups);
      });
  }

  get busy(): boolean {
    return this.#unfinished > 0;
  }

  /** Resolves once each record is counted in `upload`, which is before it is scored. */
  add(records: RequestRecords, upload: Upload, stored?: Stored): Promise<void> {
    return new Promise((resolve, reject) => {
      const unassigned = countOf(records);
      if (unassigned === 0) return resolve();
      const where = { protocol: "upload", task: undefined, firstPosition: this.#position, ...stored } as const;
      const withdrawn = (): boolean => stored?.owed?.() === true;
      const counts = { unassigned, duplicates: 0, rejections: [], declined: 0 };
      this.intake.add({ records, ...where, upload, ...counts, resolve, reject, withdrawn });
      this.#position += unassigned;
    });
  }

  /** Groups that are still open close as `shutdown`, unless a journal keeps them. */
  end(): void {
    this.stream.credits.close();
    this.intake.end();
  }

  /** Stops at once, and delivers nothing more. */
  abandon(): void {
    this.#abandoned.next();
    this.end();
  }

  #admit(assignment: GroupAssignment): boolean[] {
    this.#options.idempotencyKeys.expire();
    const kept = assignment.spans.keys.map(() => false);
    const capacity = new Capacity(this.stream.openGroups, this.stream.engine);
    for (const share of this.intake.sharesOf(assignment)) this.#admitShare(share, assignment, capacity, kept);
    this.intake.exclude(assignment.records?.lines.filter((_, span) => !kept[span]) ?? []);
    return kept;
  }

  #admitShare(share: Share<QueuedUpload>, assignment: GroupAssignment, capacity: Capacity, kept: boolean[]): void {
    const { request, firstSpan, endSpan } = share;
    const { upload } = request;
    const records = assignment.records as SpanRecords;
    const unread = request.owed && share.rejections.find(({ code }) => code === "unread");
    // Their sender cannot be told, so they must stay stored for a process that can read them.
    if (unread) throw new Error(unread.reason);
    const verdicts = this.#decide(share, assignment, capacity);
    for (const rejection of share.rejections) request.rejections.push(rejection);
    for (let span = firstSpan; span < endSpan; span++) {
      const verdict = verdicts[span - firstSpan];
      const count = assignment.spans.counts[span] as number;
      const index = indexIn(share, records.lines[span] as number);
      if (verdict === "new") {
        kept[span] = true;
        if (request.offsets !== undefined) {
          records.offsets ??= [];
          records.offsets[span] = request.offsets[index] as number;
        }
        upload.accepted += count;
        this.#unfinished += count;
      } else if (verdict === "retry") request.duplicates += count;
      else {
        request.rejections.push(
          rejectionOf(
            request.records,
            index,
            verdict === "full" ? { code: "no_room", reason: capacity.shortage } : OTHER_CONTENT,
          ),
        );
        request.declined++;
      }
    }
    request.unassigned -= share.count;
    if (request.unassigned === 0) this.#answer(request);
  }

  /** One verdict for each span of the share. Those that are new have been remembered, and have taken up capacity. */
  #decide(share: Share<QueuedUpload>, assignment: GroupAssignment, capacity: Capacity): Verdict[] {
    const { request } = share;
    const { upload } = request;
    const turnedAway = this.#turnedAway.get(upload) ?? new Map();
    const retries = new Retries(this.#options.idempotencyKeys, assignment.records as SpanRecords);
    const verdicts = verdictsOn(share, assignment, { retries, capacity, turnedAway });
    if (verdicts.includes("full")) request.shortage = capacity.shortage;
    // A client sends a refused request again whole, so one that may yet be refused must leave nothing behind.
    request.partlyTaken ||= capacity.awaited || upload.accepted > 0;
    const stands = request.partlyTaken || request.shortage === undefined;
    capacity.settle(stands);
    if (request.shortage !== undefined) this.#turnedAway.set(upload, turnedAway);
    if (stands) {
      retries.commit();
      return verdicts;
    }
    for (const [at, verdict] of verdicts.entries()) {
      if (verdict === "new") capacity.turnAway(arrivalAt(assignment, share.firstSpan + at), turnedAway);
    }
    return verdicts.map((verdict) => (verdict === "new" ? "full" : verdict));
  }

  #answer({ upload, shortage, partlyTaken, duplicates, rejections, declined, resolve, reject }: QueuedUpload): void {
    if (shortage !== undefined && !partlyTaken) {
      reject(new Refusal("no_room", shortage));
      return;
    }
    // In a long upload, a later group of the same name starts afresh.
    const turnedAway = this.#turnedAway.get(upload);
    for (const [key, filling] of turnedAway ?? []) if (filling === undefined) turnedAway?.delete(key);
    upload.duplicates += duplicates;
    if (duplicates > 0) this.stream.engine.monitor.discarded.add("duplicate", duplicates);
    this.stream.tally.addRejected(declined);
    for (const rejection of rejections.sort((a, b) => a.line - b.line)) {
      upload.reject(rejection);
      this.#options.onRejected(rejection);
    }
    resolve();
  }
}

type Verdict = "new" | "retry" | "conflict" | "full";

function verdictsOn(
  share: Share<QueuedUpload>,
  assignment: GroupAssignment,
  { retries, capacity, turnedAway }: { retries: Retries; capacity: Capacity; turnedAway: TurnedAway },
): Verdict[] {
  const { request, firstSpan, endSpan } = share;
  const retried = new Set<string>();
  const verdictOn = (span: number): Verdict => {
    const arrival = arrivalAt(assignment, span);
    const { key, count } = arrival;
    // The marker of a group that is sent again would otherwise announce the next group of that name.
    if (count === 0 && retried.has(key) && !capacity.has(key) && !turnedAway.has(key)) return "retry";
    const verdict = retries.verdictOn(span);
    if (verdict !== "new") retried.add(key);
    // The rest of a group, and its marker, must not overtake a member that was turned away.
    else if (!turnedAway.has(key) && capacity.take(arrival, request.owed !== undefined)) retries.take(span);
    else {
      capacity.turnAway(arrival, turnedAway);
      return "full";
    }
    return verdict;
  };
  return Array.from({ length: endSpan - firstSpan }, (_, index) => verdictOn(firstSpan + index));
}

function arrivalAt({ spans, records }: GroupAssignment, span: number): Arrival {
  const count = spans.counts[span] as number;
  const attempts = records?.earlier?.has(span) ? 0 : count;
  return { key: spans.keys[span] as string, count, attempts, size: spans.sizes[span] as number };
}
