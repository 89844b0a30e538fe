// Decides what a store can drop. Entries go when their records are done, and checkpoints when their entries have gone.
// What checkpoints retain is archived, and goes once their groups have been acknowledged for the retry window.

import type { SeenKeys } from "../../runs/idempotency-keys.js";
import { takeWhile } from "../../util/lists.js";
import { type Archive, type Checkpoint, hasAny, merged, nothingRetained, type Retained } from "./checkpoint.js";
import { archivedThrough } from "./history.js";
import type { JournalStore, Recovered } from "./journal-store.js";

/** A stored entry, and how many of its records are not yet stored as done. */
export interface Held {
  first: number;
  unfinished: number;
}

interface Archived {
  id: number;
  memory: Retained;
  lastGroup: number;
  /** Set once its groups have been acknowledged. */
  expiresAt?: number;
}

export class Retention {
  /** Whether a key's membership changes must outlast the retry window. */
  readonly #matters: (key: string) => boolean;
  readonly #store: JournalStore;
  readonly #idempotencyKeys: SeenKeys;
  readonly #held = new Set<Held>();
  /** `end` is past the last offset that a checkpoint tells of. */
  readonly #checkpoints: { id: number; end: number }[] = [];
  readonly #archives: Archived[];
  #unarchived: Retained[] = [];
  #archivedThrough: number;
  #lastGroup: number;
  /** Past the last offset that has been read. */
  #horizon = 0;
  #dropped = 0;

  constructor(store: JournalStore, idempotencyKeys: SeenKeys, recovered: Recovered, matters: (key: string) => boolean) {
    const { checkpoints, archives, lastGroup } = recovered;
    this.#matters = matters;
    this.#store = store;
    this.#idempotencyKeys = idempotencyKeys;
    this.#lastGroup = lastGroup;
    this.#archivedThrough = archivedThrough(recovered);
    this.#archives = archives.map(([id, { memory }]) => ({ id, memory, lastGroup }));
    for (const [id, checkpoint] of checkpoints) this.addCheckpoint(id, checkpoint, lastGroup);
    for (const memory of [...this.#archives.map(({ memory }) => memory), ...this.#unarchived]) {
      for (const [at, key] of memory.receipts.entries()) idempotencyKeys.add(key, memory.fingerprints[at] as number);
    }
  }

  get holdsEntries(): boolean {
    return [...this.#held].some(({ unfinished }) => unfinished > 0);
  }

  get isEmpty(): boolean {
    return this.#held.size + this.#checkpoints.length + this.#archives.length === 0;
  }

  hold(first: number, unfinished: number, end: number): Held {
    const held = { first, unfinished };
    this.#held.add(held);
    this.readUpTo(end);
    return held;
  }

  readUpTo(end: number): void {
    this.#horizon = Math.max(this.#horizon, end);
  }

  addCheckpoint(id: number, { done, scored, trying = [], memory }: Checkpoint, lastGroup: number): void {
    const ends = [done.at(-1)?.[1] ?? 0, trying.at(-1)?.[1] ?? 0];
    this.#checkpoints.push({
      id,
      end: scored.reduce((most, [offset]) => Math.max(most, offset + 1), Math.max(...ends)),
    });
    this.#lastGroup = lastGroup;
    if (id > this.#archivedThrough && hasAny(memory)) this.#unarchived.push(memory);
  }

  async reclaim(): Promise<void> {
    const floor = await this.#dropEntries();
    const needless = takeWhile([...this.#checkpoints], ({ end }) => end <= floor);
    if (this.#unarchived.length > 0) {
      const memory = merged(this.#unarchived);
      this.#unarchived = [];
      this.#archivedThrough = this.#checkpoints.at(-1)?.id as number;
      await this.#archive(memory);
    }
    const last = this.#checkpoints.splice(0, needless.length).at(-1);
    if (last !== undefined) await this.#store.dropCheckpoints(last.id + 1);
    if (this.#archives.length > 0) await this.#expire();
  }

  async #dropEntries(): Promise<number> {
    const spent = [...this.#held].filter(({ unfinished }) => unfinished === 0);
    for (const held of spent) this.#held.delete(held);
    const [oldest] = this.#held;
    const floor = oldest?.first ?? this.#horizon;
    if (spent.length === 0 && floor <= this.#dropped) return this.#dropped;
    const firsts = spent.map(({ first }) => first);
    this.#dropped = await this.#store.dropEntries(firsts, floor);
    return this.#dropped;
  }

  async #archive(memory: Retained): Promise<void> {
    const [archive, lastGroup]: [Archive, number] = [{ through: this.#archivedThrough, memory }, this.#lastGroup];
    this.#archives.push({ id: await this.#store.archive(archive), memory, lastGroup });
  }

  /** An id is forgotten only after it has left the store, or a restart would take a later rollout for its retry. */
  async #expire(): Promise<void> {
    const { windowMs, most } = this.#idempotencyKeys.options;
    const isAwaited = this.#archives.at(-1)?.expiresAt === undefined;
    const acknowledged = isAwaited ? await this.#store.acknowledged() : 0;
    let remembered = 0;
    for (const archived of this.#archives) {
      if (archived.lastGroup <= acknowledged) archived.expiresAt ??= performance.now() + windowMs;
      if (archived.expiresAt !== undefined) remembered += archived.memory.receipts.length;
    }
    const expired = takeWhile(this.#archives, ({ expiresAt, memory }) => {
      remembered -= memory.receipts.length;
      return expiresAt !== undefined && (expiresAt <= performance.now() || remembered >= most);
    });
    const last = expired.at(-1);
    if (last === undefined) return;

    const { receipts, memos } = merged(expired.map(({ memory }) => memory));
    // A change that overrides one which was carried on must not go before it.
    const carried = this.#archives.flatMap(({ memory }) => (memory.receipts.length === 0 ? memory.memos : []));
    const earliest = new Map(carried.sort(([a], [b]) => b - a).map(([offset, key]) => [key, offset]));
    const lasting = memos.filter(([offset, key]) => this.#matters(key) || (earliest.get(key) ?? offset) < offset);
    // Without any archive, what the remaining checkpoints retain would be taken for new.
    const needsPlaceholder =
      this.#archives.length === 0 && (this.#checkpoints[0]?.id ?? Number.NaN) <= this.#archivedThrough;
    if (lasting.length > 0 || needsPlaceholder) await this.#archive({ ...nothingRetained(), memos: lasting });
    await this.#store.dropArchives(last.id + 1);
    this.#idempotencyKeys.forget(receipts);
  }
}
