// The lane for rollouts that are taken in now and delivered with their groups.
import type { Pipeline } from "../config/pipeline.js";
import type { FinishedGroup, Placement, SpanRecords } from "../core/batch.js";
import type { Rejection } from "../core/records.js";
import { Receipts } from "../pipeline/receipts.js";
import { sift } from "../pipeline/sift.js";
import { HttpError } from "./errors.js";
import { countOf, Intake, lineOf, type Parcel, type Records, type Share } from "./intake.js";
import { Room } from "./room.js";

/** So many rollouts are accepted without delay, however slow their rewards. */
const ACCEPTED_AHEAD = 4096;
const OTHER_CONTENT =
  "this id is already in this group with other content; if the prompt was sampled again, send its step";

/** What became of one request's rollouts. */
export class Upload {
  accepted = 0;
  duplicates = 0;
  readonly rejected: Pick<Rejection, "line" | "reason">[] = [];
}

interface Stretch extends Parcel {
  upload: Upload;
  unplaced: number;
  refused: boolean;
  resolve(): void;
  reject(error: HttpError): void;
}

export interface UploadsOptions {
  run: string | undefined;
  deliver(groups: FinishedGroup[]): void;
  pushingBack(): boolean;
  onRejected(rejection: Rejection): void;
}

export class Uploads {
  /** Settles when the lane has drained and its groups are out, or it has failed. */
  readonly done: Promise<void>;
  readonly intake: Intake<Stretch>;
  readonly receipts: Receipts;
  readonly #pipeline: Pipeline;
  readonly #options: UploadsOptions;
  /** Counted over all requests, so that default ids differ within a run. */
  #position = 0;
  #unfinished = 0;

  constructor(pipeline: Pipeline, options: UploadsOptions) {
    const { retry_window, max_retry_ids } = pipeline.settings.server;
    this.#pipeline = pipeline;
    this.#options = options;
    this.intake = new Intake(options.run, () => pipeline.batchBytes);
    this.receipts = new Receipts({ windowMs: retry_window, most: max_retry_ids });
    const gate = sift((placement) => this.#admit(placement));
    const dropped = ({ members, receipts }: FinishedGroup): void => {
      this.#unfinished -= members.length;
      this.receipts.release(receipts);
    };
    this.done = pipeline
      .admitBatches(this.intake, { live: true, pushingBack: options.pushingBack, leastAhead: ACCEPTED_AHEAD })
      .pipe(
        pipeline.score(() => {}, gate),
        pipeline.collect({ guarded: true }),
        pipeline.finish(dropped),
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
  add(records: Records, upload: Upload): Promise<void> {
    return new Promise((resolve, reject) => {
      const unplaced = countOf(records);
      if (unplaced === 0) return resolve();
      const where = { protocol: "upload", task: undefined, firstPosition: this.#position } as const;
      const withdrawn = (): boolean => stretch.refused;
      const stretch: Stretch = { records, ...where, upload, unplaced, refused: false, resolve, reject, withdrawn };
      this.intake.add(stretch);
      this.#position += unplaced;
    });
  }

  /** Groups that are still open close as `shutdown`. */
  end(): void {
    this.#pipeline.credits.close();
    this.intake.end();
  }

  #admit(placement: Placement): boolean[] {
    this.receipts.expire();
    const kept = placement.spans.keys.map(() => false);
    const room = new Room(this.#pipeline.tally.open, this.#pipeline.settings);
    let line = 0;
    for (const share of this.intake.sharesOf(placement)) {
      if (!share.parcel.refused) this.#admitShare(share, placement, line, room, kept);
      line += share.count;
    }
    return kept;
  }

  #admitShare(share: Share<Stretch>, placement: Placement, firstLine: number, room: Room, kept: boolean[]): void {
    const { parcel, firstSpan, endSpan } = share;
    const { upload } = parcel;
    const { lines, receipts, fingerprints } = placement.records as SpanRecords;
    const verdicts = this.#judge(share, placement, room);

    // A client sends a refused request again whole, so one that is refused must have left nothing behind.
    if (verdicts.includes("full") && upload.accepted === 0) {
      parcel.refused = true;
      parcel.reject(new HttpError(429, room.shortage));
      return;
    }
    const rejections = [...share.rejections];
    for (let span = firstSpan; span < endSpan; span++) {
      const verdict = verdicts[span - firstSpan];
      const count = placement.spans.counts[span] as number;
      if (verdict === "new") {
        kept[span] = true;
        upload.accepted += count;
        this.#unfinished += count;
        if (receipts[span]) this.receipts.add(receipts[span] as string, fingerprints[span] as number);
      } else if (verdict === "retry") {
        upload.duplicates += count;
        this.#pipeline.monitor.discarded.add("duplicate", count);
      } else {
        const index = share.from + (lines[span] as number) - firstLine;
        const [line, text] = [lineOf(parcel.records, index), textOf(parcel.records, index)];
        rejections.push({ file: "a request", line, reason: verdict === "full" ? room.shortage : OTHER_CONTENT, text });
        this.#pipeline.tally.addRejected(1);
      }
    }
    for (const rejection of rejections.sort((a, b) => a.line - b.line)) {
      upload.rejected.push({ line: rejection.line, reason: rejection.reason });
      this.#options.onRejected(rejection);
    }
    parcel.unplaced -= share.count;
    if (parcel.unplaced === 0) parcel.resolve();
  }

  #judge({ firstSpan, endSpan }: Share<Stretch>, { spans, records }: Placement, room: Room): Verdict[] {
    const { receipts, fingerprints } = records as SpanRecords;
    const taken = new Map<string, number>();
    const retried = new Set<string>();
    const judge = (span: number): Verdict => {
      const [key, count] = [spans.keys[span] as string, spans.counts[span] as number];
      // The marker of a group that is sent again would otherwise announce the next group of that name.
      if (count === 0) return retried.has(key) && !room.has(key) ? "retry" : "new";
      const receipt = receipts[span] as string;
      const known = taken.get(receipt) ?? this.receipts.get(receipt);
      if (known === undefined) {
        if (!room.take(key, count, spans.sizes[span] as number)) return "full";
        if (receipt !== "") taken.set(receipt, fingerprints[span] as number);
        return "new";
      }
      retried.add(key);
      return known === fingerprints[span] ? "retry" : "conflict";
    };
    return Array.from({ length: endSpan - firstSpan }, (_, index) => judge(firstSpan + index));
  }
}

type Verdict = "new" | "retry" | "conflict" | "full";

function textOf(records: Records, index: number): string {
  return records.format === "json" ? records.bytes.toString(undefined, records.starts[index], records.ends[index]) : "";
}
