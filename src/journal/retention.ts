// Decides what a shelf can drop. Entries go when their records are done, and notes when their entries have gone. A
// note's memory is archived, and goes once its groups have been acknowledged for the retry window.
import type { Receipts } from "../pipeline/receipts.js";
import { emptyMemory, type Memory, type Note } from "./note.js";
import type { Left, Shelf } from "./shelf.js";

/** A stored entry, and how many of its records are not yet stored as done. */
export interface Held {
  first: number;
  left: number;
}

interface Filed {
  id: number;
  /** Past the last ticket that it tells of. */
  end: number;
  memory: Memory;
}

interface Remembered {
  memory: Memory;
  lastGroup: number;
}

export class Retention {
  readonly #shelf: Shelf;
  readonly #receipts: Receipts;
  readonly #held = new Set<Held>();
  readonly #notes: Filed[] = [];
  readonly #unacknowledged: Remembered[] = [];
  /** `through` counts the memories that came up to and with it. */
  readonly #archives: { id: number; through: number }[] = [];
  /** When each acknowledged memory expires, and how many receipts it has. */
  readonly #expiring: [at: number, receipts: number][] = [];
  #expiringReceipts = 0;
  #counts = { archived: 0, expired: 0 };
  /** Past the last ticket that has been read. */
  #horizon = 0;
  #dropped = 0;

  constructor(shelf: Shelf, receipts: Receipts, { notes, archives, lastGroup }: Left) {
    this.#shelf = shelf;
    this.#receipts = receipts;
    for (const [id, memory] of archives) {
      this.#unacknowledged.push({ memory, lastGroup });
      this.#archives.push({ id, through: ++this.#counts.archived });
    }
    for (const [id, note] of notes) this.addNote(id, note, lastGroup);
    for (const { memory } of this.#unacknowledged) {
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
    const end = scored.reduce((most, [ticket]) => Math.max(most, ticket + 1), Math.max(...ends));
    this.#notes.push({ id, end, memory });
    if (hasAny(memory)) this.#unacknowledged.push({ memory, lastGroup });
  }

  async reclaim(): Promise<void> {
    await this.#dropNotes(await this.#dropEntries());
    await this.#release();
    const expired = takeWhile(this.#archives, ({ through }) => through <= this.#counts.expired).at(-1);
    if (expired !== undefined) await this.#shelf.dropArchives(expired.id + 1);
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

  async #dropNotes(floor: number): Promise<void> {
    const needless = takeWhile(this.#notes, ({ end }) => end <= floor);
    const memories = needless.map(({ memory }) => memory).filter(hasAny);
    this.#counts.archived += memories.length;
    const through = this.#counts.archived;
    if (memories.length > 0) this.#archives.push({ id: await this.#shelf.archive(merged(memories)), through });
    const last = needless.at(-1);
    if (last !== undefined) await this.#shelf.dropNotes(last.id + 1);
  }

  async #release(): Promise<void> {
    const { windowMs, most } = this.#receipts.options;
    const acknowledged = this.#unacknowledged.length > 0 ? await this.#shelf.acknowledged() : 0;
    for (const { memory } of takeWhile(this.#unacknowledged, ({ lastGroup }) => lastGroup <= acknowledged)) {
      this.#receipts.release(memory.receipts);
      this.#expiring.push([performance.now() + windowMs, memory.receipts.length]);
      this.#expiringReceipts += memory.receipts.length;
    }
    this.#receipts.expire();
    const expires = ([at, receipts]: [number, number]): boolean => {
      if (at > performance.now() && this.#expiringReceipts - receipts < most) return false;
      this.#expiringReceipts -= receipts;
      return true;
    };
    this.#counts.expired += takeWhile(this.#expiring, expires).length;
  }
}

function hasAny({ receipts, absences }: Memory): boolean {
  return receipts.length + absences.length > 0;
}

function merged(memories: Memory[]): Memory {
  const whole = emptyMemory();
  for (const { receipts, fingerprints, absences } of memories) {
    for (const receipt of receipts) whole.receipts.push(receipt);
    for (const fingerprint of fingerprints) whole.fingerprints.push(fingerprint);
    for (const absence of absences) whole.absences.push(absence);
  }
  return whole;
}

function takeWhile<Item>(queue: Item[], holds: (item: Item) => boolean): Item[] {
  const end = queue.findIndex((item) => !holds(item));
  return queue.splice(0, end < 0 ? queue.length : end);
}
