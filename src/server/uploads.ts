// The lane for rollouts that are taken in now and delivered with their groups.
import { identity, type MonoTypeOperatorFunction, pipe, Subject, takeUntil } from "rxjs";
import type { Pipeline } from "../config/pipeline.js";
import type { FinishedGroup, Placement, Scoring, SpanRecords } from "../core/batch.js";
import { hasScripts } from "../core/plan.js";
import type { Rejection } from "../core/records.js";
import type { CollectOptions } from "../pipeline/collect.js";
import type { Receipts } from "../pipeline/receipts.js";
import { sift } from "../pipeline/sift.js";
import { HttpError } from "./errors.js";
import { Intake, indexIn, type Parcel, type Share } from "./intake.js";
import { OTHER_CONTENT, Retries, rejectionOf, type Upload } from "./outcome.js";
import { countOf, type Records } from "./records.js";
import { type Arrival, Room, type TurnedAway } from "./room.js";

const ACCEPTED_AHEAD = 4096;

/** What is known of records that were stored before they came here. */
interface Stored extends Pick<Parcel, "positions" | "instead"> {
  tickets: number[];
  /** Set if their sender has been answered already, so that they cannot be refused. Tells whether to leave them for later. */
  owed?: (() => boolean) | undefined;
}

interface Stretch extends Parcel, Partial<Stored> {
  upload: Upload;
  unplaced: number;
  duplicates: number;
  rejections: Rejection[];
  /** How many of the rejections are of records that could be read. */
  declined: number;
  /** Why some of its records did not fit, if any did not. */
  shortage?: string;
  /** Whether it can no longer be refused whole. */
  partlyTaken?: boolean;
  resolve(): void;
  reject(error: HttpError): void;
}

/** How a journal follows the lane. */
interface Journalling extends Pick<CollectOptions, "memos"> {
  /** Sees the records that were let in, before the terms in other processes are called. */
  admitted: MonoTypeOperatorFunction<Scoring>;
  scored: MonoTypeOperatorFunction<Scoring>;
}

interface UploadsOptions {
  run: string | undefined;
  receipts: Receipts;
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
  /** Settles when the lane has drained and its groups are out, or it has failed. */
  readonly done: Promise<void>;
  readonly intake: Intake<Stretch>;
  readonly #receipts: Receipts;
  readonly #pipeline: Pipeline;
  readonly #options: UploadsOptions;
  readonly #abandoned = new Subject<void>();
  readonly #turnedAway = new WeakMap<Upload, TurnedAway>();
  /** Counted over all requests, so that default ids differ within a run. */
  #position = 0;
  #unfinished = 0;

  constructor(pipeline: Pipeline, options: UploadsOptions) {
    const { journal, pushingBack, ahead = ACCEPTED_AHEAD } = options;
    this.#pipeline = pipeline;
    this.#options = options;
    this.#receipts = options.receipts;
    // Scoring a retry with a built-in is cheaper than waiting to hear that it is one. A user's reward may cost money.
    const screened = hasScripts(pipeline.settings.plan);
    this.intake = new Intake(options.run, () => pipeline.batchBytes, {
      inOrder: journal !== undefined,
      screened,
      paceMs: options.paceMs,
    });
    const gate = sift((placement) => this.#admit(placement));
    const dropped = (group: FinishedGroup): void => {
      this.#unfinished -= group.members.length;
      options.drop(group);
    };
    this.done = pipeline
      .admitBatches(this.intake, { live: true, pushingBack, leastAhead: ahead })
      .pipe(
        pipeline.score(() => {}, pipe(gate, journal?.admitted ?? identity)),
        journal?.scored ?? identity,
        pipeline.collect({ guarded: true, memos: journal?.memos }),
        pipeline.finish(dropped),
        takeUntil(this.#abandoned),
      )
      .forEach((groups) => {
        for (const { members } of groups) this.#unfinished -= members.length;
        options.deliver(groups);
      })
      .finally(() => pipeline.tally.open.delete(pipeline.open));
  }

  get busy(): boolean {
    return this.#unfinished > 0;
  }

  /** Resolves once each record is counted in `upload`, which is before it is scored. */
  add(records: Records, upload: Upload, stored?: Stored): Promise<void> {
    return new Promise((resolve, reject) => {
      const unplaced = countOf(records);
      if (unplaced === 0) return resolve();
      const where = { protocol: "upload", task: undefined, firstPosition: this.#position, ...stored } as const;
      const withdrawn = (): boolean => stored?.owed?.() === true;
      const counts = { unplaced, duplicates: 0, rejections: [], declined: 0 };
      this.intake.add({ records, ...where, upload, ...counts, resolve, reject, withdrawn });
      this.#position += unplaced;
    });
  }

  /** Groups that are still open close as `shutdown`, unless a journal keeps them. */
  end(): void {
    this.#pipeline.credits.close();
    this.intake.end();
  }

  /** Stops at once, and delivers nothing more. */
  abandon(): void {
    this.#abandoned.next();
    this.end();
  }

  #admit(placement: Placement): boolean[] {
    this.#receipts.expire();
    const kept = placement.spans.keys.map(() => false);
    const room = new Room(this.#pipeline.open, this.#pipeline.settings);
    for (const share of this.intake.sharesOf(placement)) this.#admitShare(share, placement, room, kept);
    this.intake.exclude(placement.records?.lines.filter((_, span) => !kept[span]) ?? []);
    return kept;
  }

  #admitShare(share: Share<Stretch>, placement: Placement, room: Room, kept: boolean[]): void {
    const { parcel, firstSpan, endSpan } = share;
    const { upload } = parcel;
    const records = placement.records as SpanRecords;
    const unread = parcel.owed && share.rejections.find((rejection) => rejection.unread);
    // Their sender cannot be told, so they must stay stored for a process that can read them.
    if (unread) throw new Error(unread.reason);
    const verdicts = this.#decide(share, placement, room);
    for (const rejection of share.rejections) parcel.rejections.push(rejection);
    for (let span = firstSpan; span < endSpan; span++) {
      const verdict = verdicts[span - firstSpan];
      const count = placement.spans.counts[span] as number;
      const index = indexIn(share, records.lines[span] as number);
      if (verdict === "new") {
        kept[span] = true;
        if (parcel.tickets !== undefined) {
          records.tickets ??= [];
          records.tickets[span] = parcel.tickets[index] as number;
        }
        upload.accepted += count;
        this.#unfinished += count;
      } else if (verdict === "retry") parcel.duplicates += count;
      else {
        parcel.rejections.push(rejectionOf(parcel.records, index, verdict === "full" ? room.shortage : OTHER_CONTENT));
        parcel.declined++;
      }
    }
    parcel.unplaced -= share.count;
    if (parcel.unplaced === 0) this.#answer(parcel);
  }

  /** One verdict for each span of the share. Those that are new have been taken into the receipts and the room. */
  #decide(share: Share<Stretch>, placement: Placement, room: Room): Verdict[] {
    const { parcel } = share;
    const { upload } = parcel;
    const turnedAway = this.#turnedAway.get(upload) ?? new Map();
    const retries = new Retries(this.#receipts, placement.records as SpanRecords);
    const verdicts = verdictsOn(share, placement, { retries, room, turnedAway });
    if (verdicts.includes("full")) parcel.shortage = room.shortage;
    // A client sends a refused request again whole, so one that may yet be refused must leave nothing behind.
    parcel.partlyTaken ||= room.awaited || upload.accepted > 0;
    const stands = parcel.partlyTaken || parcel.shortage === undefined;
    room.settle(stands);
    if (parcel.shortage !== undefined) this.#turnedAway.set(upload, turnedAway);
    if (stands) {
      retries.commit();
      return verdicts;
    }
    for (const [at, verdict] of verdicts.entries()) {
      if (verdict === "new") room.turnAway(arrivalAt(placement, share.firstSpan + at), turnedAway);
    }
    return verdicts.map((verdict) => (verdict === "new" ? "full" : verdict));
  }

  #answer({ upload, shortage, partlyTaken, duplicates, rejections, declined, resolve, reject }: Stretch): void {
    if (shortage !== undefined && !partlyTaken) {
      reject(new HttpError(429, shortage));
      return;
    }
    // In a long upload, a later group of the same name starts afresh.
    const turnedAway = this.#turnedAway.get(upload);
    for (const [key, filling] of turnedAway ?? []) if (filling === undefined) turnedAway?.delete(key);
    upload.duplicates += duplicates;
    if (duplicates > 0) this.#pipeline.monitor.discarded.add("duplicate", duplicates);
    this.#pipeline.tally.addRejected(declined);
    for (const rejection of rejections.sort((a, b) => a.line - b.line)) {
      upload.rejected.push({ line: rejection.line, reason: rejection.reason });
      this.#options.onRejected(rejection);
    }
    resolve();
  }
}

type Verdict = "new" | "retry" | "conflict" | "full";

interface Checks {
  retries: Retries;
  room: Room;
  turnedAway: TurnedAway;
}

function verdictsOn(share: Share<Stretch>, placement: Placement, { retries, room, turnedAway }: Checks): Verdict[] {
  const { parcel, firstSpan, endSpan } = share;
  const retried = new Set<string>();
  const verdictOn = (span: number): Verdict => {
    const arrival = arrivalAt(placement, span);
    const { key, count } = arrival;
    // The marker of a group that is sent again would otherwise announce the next group of that name.
    if (count === 0 && retried.has(key) && !room.has(key) && !turnedAway.has(key)) return "retry";
    const verdict = retries.verdictOn(span);
    if (verdict !== "new") retried.add(key);
    // The rest of a group, and its marker, must not overtake a member that was turned away.
    else if (!turnedAway.has(key) && room.take(arrival, parcel.owed !== undefined)) retries.take(span);
    else {
      room.turnAway(arrival, turnedAway);
      return "full";
    }
    return verdict;
  };
  return Array.from({ length: endSpan - firstSpan }, (_, index) => verdictOn(firstSpan + index));
}

function arrivalAt({ spans }: Placement, span: number): Arrival {
  return { key: spans.keys[span] as string, count: spans.counts[span] as number, size: spans.sizes[span] as number };
}
