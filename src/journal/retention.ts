// Decides what a shelf can drop. Entries go when their records are done, and notes when their entries have gone. Notes'
// memories are archived, and go once their groups have been acknowledged for the retry window.
import { takeWhile } from "../core/search.js";
import type { Receipts } from "../pipeline/receipts.js";
import { type Archive, emptyMemory, hasAny, type Memory, merged, type Note } from "./note.js";
import { archivedThrough } from "./past.js";
import type { Left, Shelf } from "./shelf.js";

/** A stored entry, and how many of its records are not yet stored as done. */
export interface Held {
  first: number;
  left: number;
}

interface Archived {
  id: number;
  memory: Memory;
  lastGroup: number;
  /** Set once its groups have been acknowledged. */
  expiresAt?: number;
}

export class Retention {
  /** Whether a key's memos must outlast the retry window. */
  matters = (_key: string): boolean => true;
  readonly #shelf: Shelf;
  readonly #receipts: Receipts;
  readonly #held = new Set<Held>();
  /** `end` is past the last ticket that a note tells of. */
  readonly #notes: { id: number; end: number }[] = [];
  readonly #archives: Archived[];
  #unarchived: Memory[] = [];
  #archivedThrough: number;
  #lastGroup: number;
  /** Past the last ticket that has been read. */
  #horizon = 0;
  #dropped = 0;

  constructor(shelf: Shelf, receipts: Receipts, left: Left) {
    const { notes, archives, lastGroup } = left;
    this.#shelf = shelf;
    this.#receipts = receipts;
    this.#lastGroup = lastGroup;
    this.#archivedThrough = archivedThrough(left);
    this.#archives = archives.map(([id, { memory }]) => ({ id, memory, lastGroup }));
    for (const [id, note] of notes) this.addNote(id, note, lastGroup);
    for (const memory of [...this.#archives.map(({ memory }) => memory), ...this.#unarchived]) {
      for (const [at, receipt] of memory.receipts.entries()) receipts.add(receipt, memory.fingerprints[at] as number);
    }
  }

  get holdsEntries(): boolean {
    return [...this.#held].some(({ left }) => left > 0);
  }

  get isEmpty(): boolean {
    return this.#held.size + this.#notes.length + this.#archives.length === 0;
  }

  hold(first: number, left: number, end: number): Held {
    const held = { first, left };
    this.#held.add(held);
    this.readUpTo(end);
    return held;
  }

  readUpTo(end: number): void {
    this.#horizon = Math.max(this.#horizon, end);
  }

  addNote(id: number, { done, scored, trying = [], memory }: Note, lastGroup: number): void {
    const ends = [done.at(-1)?.[1] ?? 0, trying.at(-1)?.[1] ?? 0];
    this.#notes.push({ id, end: scored.reduce((most, [ticket]) => Math.max(most, ticket + 1), Math.max(...ends)) });
    this.#lastGroup = lastGroup;
    if (id > this.#archivedThrough && hasAny(memory)) this.#unarchived.push(memory);
  }

  async reclaim(): Promise<void> {
    const floor = await this.#dropEntries();
    const needless = takeWhile([...this.#notes], ({ end }) => end <= floor);
    if (this.#unarchived.length > 0) {
      const memory = merged(this.#unarchived);
      this.#unarchived = [];
      this.#archivedThrough = this.#notes.at(-1)?.id as number;
      await this.#archive(memory);
    }
    const last = this.#notes.splice(0, needless.length).at(-1);
    if (last !== undefined) await this.#shelf.dropNotes(last.id + 1);
    if (this.#archives.length > 0) await this.#expire();
  }

  async #dropEntries(): Promise<number> {
    const spent = [...this.#held].filter(({ left }) => left === 0);
    for (const held of spent) this.#held.delete(held);
    const [oldest] = this.#held;
    const floor = oldest?.first ?? this.#horizon;
    if (spent.length === 0 && floor <= this.#dropped) return this.#dropped;
    const firsts = spent.map(({ first }) => first);
    this.#dropped = await this.#shelf.dropEntries(firsts, floor);
    return this.#dropped;
  }

  async #archive(memory: Memory): Promise<void> {
    const [archive, lastGroup]: [Archive, number] = [{ through: this.#archivedThrough, memory }, this.#lastGroup];
    this.#archives.push({ id: await this.#shelf.archive(archive), memory, lastGroup });
  }

  /** An id is forgotten only after it has left the shelf, or a restart would take a later rollout for its retry. */
  async #expire(): Promise<void> {
    const { windowMs, most } = this.#receipts.options;
    const isAwaited = this.#archives.at(-1)?.expiresAt === undefined;
    const acknowledged = isAwaited ? await this.#shelf.acknowledged() : 0;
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
    // A memo that overrides one which was carried on must not go before it.
    const carried = this.#archives.flatMap(({ memory }) => (memory.receipts.length === 0 ? memory.memos : []));
    const earliest = new Map(carried.sort(([a], [b]) => b - a).map(([ticket, key]) => [key, ticket]));
    const lasting = memos.filter(([ticket, key]) => this.matters(key) || (earliest.get(key) ?? ticket) < ticket);
    // Without any archive, the memories in the notes that remain would be taken for new.
    const needsPlaceholder = this.#archives.length === 0 && (this.#notes[0]?.id ?? Number.NaN) <= this.#archivedThrough;
    if (lasting.length > 0 || needsPlaceholder) await this.#archive({ ...emptyMemory(), memos: lasting });
    await this.#shelf.dropArchives(last.id + 1);
    this.#receipts.forget(receipts);
  }
}
