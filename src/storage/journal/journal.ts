// Follows stored records through the pipeline, and checkpoints what has become of them. All that happens while one
// checkpoint is being stored goes into the next.

import { setImmediate as nextTurn } from "node:timers/promises";
import { filter, type MonoTypeOperatorFunction, map, pipe, tap } from "rxjs";
import type { GroupAssignment } from "../../model/assignment.js";
import type { Scores, Scoring } from "../../model/events.js";
import type { FinishedGroup } from "../../model/group.js";
import { groupRecords } from "../../model/row.js";
import type { StoredRollout } from "../../model/scored.js";
import { ScoredRollout } from "../../model/scored.js";
import type { MembershipChange } from "../../pipeline/membership-changes.js";
import { Owners } from "../../pipeline/owners.js";
import type { SeenKeys } from "../../runs/idempotency-keys.js";
import { Condition } from "../../util/condition.js";
import { Pace } from "../../util/time.js";
import type { Checkpoint, Retained } from "./checkpoint.js";
import { hasAny, nothingRetained, rangesOf } from "./checkpoint.js";
import type { JournalStore } from "./journal-store.js";
import type { Held, Retention } from "./retention.js";
/** A stored record on its way through the pipeline. */
export interface Followed {
  offset: number;
  entry: Held;
  /** How many rollouts it holds, once it has been let in. */
  count?: number;
  /** Their scores so far, until those have been stored or are no longer needed. */
  scores?: ScoredRollout[] | undefined;
  unscored: number;
  stored: StoredRollout[] | undefined;
  /** Under the estimator `none`, each rollout is a group, and waits here for the others of its record. */
  parked?: Finished[];
}

type Finished = [group: FinishedGroup, emitted: boolean];

interface JournalOptions {
  store: JournalStore;
  retention: Retention;
  idempotencyKeys: SeenKeys;
  configHash: string;
  /** The least time between checkpoints, unless one is asked for. */
  paceMs: number;
  onError(error: unknown): void;
}

/** Most groups finish within this of their first score, which then need not be stored by itself. */
const SCORES_WAIT_MS = 50;
/** The next process may act on the last checkpoint again, so one with groups, or anything to retain, is not left as the last. */
const CONFIRM_MS = 500;

export class Journal {
  readonly #options: JournalOptions;
  readonly #pace: Pace;
  readonly #followed = new Map<number, Followed>();
  readonly #owners = new Owners<Followed>();
  readonly #finished: Finished[] = [];
  readonly #changes: MembershipChange[] = [];
  #spent: Followed[] = [];
  #scored: Followed[] = [];
  #writing: Promise<void> = Promise.resolve();
  #next: Promise<void> | undefined;
  #remarks: Pick<Checkpoint, "trying" | "closing"> = {};
  #timer: NodeJS.Timeout | undefined;
  #dueAt = 0;
  #closed = false;
  #needsConfirming = false;
  readonly #scoresCame = new Condition();

  constructor(options: JournalOptions) {
    this.#options = options;
    this.#pace = new Pace(options.paceMs);
  }

  /** Groups that are finished and not yet stored. */
  get backlog(): number {
    return this.#finished.length;
  }

  follow(offset: number, entry: Held, stored?: StoredRollout[]): Followed {
    const record: Followed = { offset, entry, unscored: 1, stored };
    this.#followed.set(offset, record);
    return record;
  }

  /** For a record that is in no group: a retry, a rejected line, or a marker that changed nothing. */
  spend(offset: number): void {
    const record = this.#followed.get(offset) as Followed;
    this.#followed.delete(offset);
    record.unscored = 0;
    record.scores = undefined;
    this.#spent.push(record);
    this.#writeWithin(SCORES_WAIT_MS);
  }

  /** Gives records that were scored before a restart their scores back. */
  readonly admitted: MonoTypeOperatorFunction<Scoring> = map((event) => {
    if (event.type === "assigned") this.#assign(event.assignment);
    return event.type === "scores" ? this.#withStored(event) : event;
  });

  /** Open groups stay open at the end, for the next process. */
  readonly scored: MonoTypeOperatorFunction<Scoring> = pipe(
    filter(({ type }) => type !== "end"),
    tap((event) => event.type === "scores" && this.#addScores(event)),
  );

  remember(change: MembershipChange): void {
    this.#changes.push(change);
    this.#writeWithin(SCORES_WAIT_MS);
  }

  finish(group: FinishedGroup, emitted: boolean): void {
    const record = this.#followed.get(group.offsets?.[0] as number) as Followed;
    if ((record.count ?? 0) <= group.members.length) this.#finished.push([group, emitted]);
    else {
      record.parked ??= [];
      if (record.parked.push([group, emitted]) < (record.count ?? 0)) return;
      for (const finished of record.parked) this.#finished.push(finished);
    }
    this.#writeWithin(0);
  }

  untilScored(records: Followed[]): Promise<void> {
    return this.#scoresCame.until(() => records.every(({ unscored }) => unscored <= 0));
  }

  /** Writes nothing more by itself. */
  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  /** Resolves once all that has happened so far is stored. */
  write(remarks: Pick<Checkpoint, "trying" | "closing"> = {}): Promise<void> {
    Object.assign(this.#remarks, remarks);
    this.#next ??= this.#writing = this.#writing.then(async () => {
      await nextTurn();
      this.#next = undefined;
      clearTimeout(this.#timer);
      this.#timer = undefined;
      await this.#commit();
    });
    return this.#next;
  }

  #writeWithin(wantedMs: number): void {
    if (this.#closed || this.#next !== undefined) return;
    const milliseconds = Math.max(wantedMs, this.#pace.waitMs);
    const dueAt = performance.now() + milliseconds;
    if (this.#timer !== undefined && this.#dueAt <= dueAt + 1) return;
    const write = (): void => void this.write().catch(this.#options.onError);
    clearTimeout(this.#timer);
    this.#dueAt = dueAt;
    if (milliseconds === 0) write();
    else this.#timer = setTimeout(write, milliseconds);
  }

  async #commit(): Promise<void> {
    const { store, retention, configHash } = this.#options;
    const [done, scored, remarks] = [this.#spent, this.#scored, this.#remarks];
    [this.#spent, this.#scored, this.#remarks] = [[], [], {}];
    const memory = { ...nothingRetained(), memos: this.#changes.splice(0) };
    const groups: FinishedGroup[] = [];
    for (const [group, emitted] of this.#finished.splice(0)) {
      if (emitted) groups.push(group);
      this.#retire(group, done, memory);
    }
    const checkpoint: Checkpoint = {
      done: rangesOf(done.map(({ offset }) => offset)),
      scored: [],
      config_hash: configHash,
      ...remarks,
      memory,
    };
    for (const record of scored) {
      if (record.scores !== undefined)
        checkpoint.scored.push([record.offset, record.scores.map((rollout) => rollout.toStored())]);
      record.scores = undefined;
    }
    const hasNews = done.length + checkpoint.scored.length + memory.memos.length + Object.keys(remarks).length > 0;
    if (!hasNews && !this.#needsConfirming) return;

    this.#pace.mark();
    const { id, lastGroup } = await store.commit(checkpoint, groupRecords(groups, configHash));
    for (const { entry } of done) entry.unfinished--;
    retention.addCheckpoint(id, checkpoint, lastGroup);
    this.#needsConfirming = groups.length > 0 || hasAny(memory);
    if (this.#needsConfirming) this.#writeWithin(CONFIRM_MS);
  }

  #retire(group: FinishedGroup, done: Followed[], memory: Retained): void {
    for (const offset of group.offsets ?? []) {
      const record = this.#followed.get(offset);
      if (record === undefined) continue;
      this.#followed.delete(offset);
      record.scores = undefined;
      done.push(record);
    }
    for (const key of group.idempotencyKeys ?? []) {
      memory.receipts.push(key);
      memory.fingerprints.push(this.#options.idempotencyKeys.get(key) as number);
    }
  }

  #assign(assignment: GroupAssignment): void {
    const give = this.#owners.begin(assignment);
    for (const [span, count] of assignment.spans.counts.entries()) {
      const record = this.#followed.get(assignment.records?.offsets?.[span] as number) as Followed;
      record.count = record.unscored = count;
      if (count === 0 && record.stored === undefined) {
        record.scores = [];
        this.#scored.push(record);
        this.#writeWithin(SCORES_WAIT_MS);
      }
      give(record, 0, count);
    }
  }

  #withStored(event: Scores): Scores {
    const rollouts: ScoredRollout[] = [];
    const restore = (rollout: ScoredRollout, { stored }: Followed, index: number) =>
      rollouts.push(stored?.[index] === undefined ? rollout : ScoredRollout.fromStored(stored[index]));
    this.#owners.each(event, restore, true);
    return { ...event, rollouts };
  }

  #addScores(event: Scores): void {
    this.#owners.each(event, (rollout, record, index) => {
      record.unscored--;
      if (record.stored !== undefined) return;
      record.scores ??= [];
      record.scores[index] = rollout;
      if (record.unscored === 0) this.#scored.push(record);
    });
    this.#writeWithin(SCORES_WAIT_MS);
    this.#scoresCame.notify();
  }
}
