// Reads uploads just far enough to send each record to the partition of its group.

import type { JsonRecords } from "../../io/text/body-records.js";
import type { GroupAssignment, SpanRecords } from "../../model/assignment.js";
import { partitionOf } from "../../model/group-key.js";
import { admit } from "../../pipeline/admit.js";
import { Credits } from "../../pipeline/credits.js";
import { score } from "../../pipeline/score.js";
import { SeenKeys } from "../../runs/idempotency-keys.js";
import { Intake, indexIn, type QueuedRequest, type Share } from "../../runs/intake.js";
import { OTHER_CONTENT, Retries, rejectionOf, type Upload } from "../../runs/outcome.js";
import { type RunContext, rejectFrom, runLabel } from "../../runs/store.js";
import { pick } from "../journal/entry.js";

/** Stores records in a partition. Those of one partition are stored in the order of the calls. */
type Send = (partition: number, records: JsonRecords, positions: number[]) => Promise<void>;

interface Sorting extends QueuedRequest {
  records: JsonRecords;
  upload: Upload;
  unassigned: number;
  sent: Promise<void>[];
  onAssigned(): void;
}

const BATCH_BYTES = 2 ** 19;

export class Sorter {
  readonly intake: Intake<Sorting>;
  readonly done: Promise<void>;
  readonly #context: RunContext;
  readonly #partitions: number;
  readonly #send: Send;
  /** Only so that replies can count retries. The workers decide, and remember them for longer. */
  readonly #idempotencyKeys: SeenKeys;

  constructor(context: RunContext, partitions: number, send: Send) {
    const { settings, executor } = context.engine;
    const credits = new Credits(settings.scoring.workers);
    this.#context = context;
    this.#partitions = partitions;
    this.#send = send;
    this.#idempotencyKeys = new SeenKeys({
      windowMs: settings.server.retry_window,
      most: settings.server.max_retry_ids,
    });
    this.intake = new Intake(runLabel(context.run), () => BATCH_BYTES, { inOrder: true, assignOnly: true });
    this.done = admit(this.intake, { credits })
      .pipe(score(executor.pool, credits))
      .forEach((event) => {
        if (event.type === "assigned") this.#sort(event.assignment);
      });
  }

  /** Resolves once all are stored or rejected. */
  async add(records: JsonRecords, firstPosition: number, upload: Upload): Promise<void> {
    const sent: Promise<void>[] = [];
    const unassigned = records.starts.length;
    const request = { records, protocol: "upload", task: undefined, firstPosition, withdrawn: () => false } as const;
    await new Promise<void>((onAssigned) => this.intake.add({ ...request, upload, unassigned, sent, onAssigned }));
    await Promise.all(sent);
  }

  #sort(assignment: GroupAssignment): void {
    this.#idempotencyKeys.expire();
    for (const share of this.intake.sharesOf(assignment)) {
      const sending = this.#sendShare(share, assignment);
      sending.catch(() => {});
      share.request.sent.push(sending);
      share.request.unassigned -= share.count;
      if (share.request.unassigned === 0) share.request.onAssigned();
    }
  }

  async #sendShare(share: Share<Sorting>, { spans, records: columns }: GroupAssignment): Promise<void> {
    const { records, upload, firstPosition } = share.request;
    const { lines } = columns as SpanRecords;
    const retries = new Retries(this.#idempotencyKeys, columns as SpanRecords);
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
    this.#idempotencyKeys.release(retries.commit());
  }
}
