// Reads uploads just far enough to send each record to the partition of its group.
import type { Placement, SpanRecords } from "../core/batch.js";
import type { JsonRecords } from "../io/records.js";
import { pick } from "../journal/entry.js";
import { admit } from "../pipeline/admit.js";
import { Credits } from "../pipeline/credits.js";
import { Receipts } from "../pipeline/receipts.js";
import { score } from "../pipeline/score.js";
import { Intake, indexIn, type Parcel, type Share } from "../server/intake.js";
import { type KeeperContext, rejectFrom, runLabel } from "../server/keeper.js";
import { OTHER_CONTENT, Retries, rejectionOf, type Upload } from "../server/outcome.js";

/** Stores records in a partition. Those of one partition are stored in the order of the calls. */
type Send = (partition: number, records: JsonRecords, positions: number[]) => Promise<void>;

interface Sorting extends Parcel {
  records: JsonRecords;
  upload: Upload;
  unplaced: number;
  sent: Promise<void>[];
  onPlaced(): void;
}

const BATCH_BYTES = 2 ** 19;

export class Sorter {
  readonly intake: Intake<Sorting>;
  readonly done: Promise<void>;
  readonly #context: KeeperContext;
  readonly #partitions: number;
  readonly #send: Send;
  /** Only so that replies can count retries. The workers decide, and remember them for longer. */
  readonly #receipts: Receipts;

  constructor(context: KeeperContext, partitions: number, send: Send) {
    const { settings, hosts } = context.pipeline;
    const credits = new Credits(settings.scoring.workers);
    this.#context = context;
    this.#partitions = partitions;
    this.#send = send;
    this.#receipts = new Receipts({ windowMs: settings.server.retry_window, most: settings.server.max_retry_ids });
    this.intake = new Intake(runLabel(context.run), () => BATCH_BYTES, { inOrder: true, placeOnly: true });
    this.done = admit(this.intake, { credits })
      .pipe(score(hosts.pool, credits))
      .forEach((event) => {
        if (event.type === "placed") this.#sort(event.placement);
      });
  }

  /** Resolves once all are stored or rejected. */
  async add(records: JsonRecords, firstPosition: number, upload: Upload): Promise<void> {
    const sent: Promise<void>[] = [];
    const unplaced = records.starts.length;
    const parcel = { records, protocol: "upload", task: undefined, firstPosition, withdrawn: () => false } as const;
    await new Promise<void>((onPlaced) => this.intake.add({ ...parcel, upload, unplaced, sent, onPlaced }));
    await Promise.all(sent);
  }

  #sort(placement: Placement): void {
    this.#receipts.expire();
    for (const share of this.intake.sharesOf(placement)) {
      const sending = this.#sendShare(share, placement);
      sending.catch(() => {});
      share.parcel.sent.push(sending);
      share.parcel.unplaced -= share.count;
      if (share.parcel.unplaced === 0) share.parcel.onPlaced();
    }
  }

  async #sendShare(share: Share<Sorting>, { spans, records: columns }: Placement): Promise<void> {
    const { records, upload, firstPosition } = share.parcel;
    const { lines } = columns as SpanRecords;
    const retries = new Retries(this.#receipts, columns as SpanRecords);
    const rejections = [...share.rejections];
    const byPartition = new Map<number, number[]>();
    let [accepted, duplicates] = [0, 0];
    for (let span = share.firstSpan; span < share.endSpan; span++) {
      const [index, verdict] = [indexIn(share, lines[span] as number), retries.verdictOn(span)];
      if (verdict === "conflict") {
        rejections.push(rejectionOf(records, index, OTHER_CONTENT));
        continue;
      }
      if (verdict === "new") {
        retries.take(span);
        accepted += spans.counts[span] as number;
      } else duplicates += spans.counts[span] as number;
      const partition = partitionOf(spans.keys[span] as string, this.#partitions);
      const indexes = byPartition.get(partition);
      if (indexes === undefined) byPartition.set(partition, [index]);
      else indexes.push(index);
    }
    for (const rejection of rejections.sort((a, b) => a.line - b.line)) rejectFrom(upload, rejection, this.#context);

    const positionsOf = (indexes: number[]): number[] => indexes.map((index) => firstPosition + index);
    await Promise.all(
      [...byPartition].map(([to, indexes]) => this.#send(to, pick(records, indexes), positionsOf(indexes))),
    );
    upload.accepted += accepted;
    upload.duplicates += duplicates;
    this.#receipts.release(retries.commit());
  }
}

/** FNV-1a, mixed. It is part of the stored format, since an open group's later rollouts must find the earlier ones. */
export function partitionOf(given: string, partitions: number): number {
  // A default group is placed by its text alone, without what sets it apart from others of the same text.
  const key = given[29] === "+" ? given.replace(/^("group":"[\da-f]{20})\+[\da-f]{20}/, "$1") : given;
  let hash = 0x811c9dc5;
  // What follows a newline sets apart two records that are each a whole group. A retry must still meet its original.
  for (let at = 0; at < key.length && key[at] !== "\n"; at++) hash = Math.imul(hash ^ key.charCodeAt(at), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  return ((hash ^ (hash >>> 13)) >>> 0) % partitions;
}
