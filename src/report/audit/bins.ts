import type { Bin } from "../shape.js";
import type { Inspected } from "./inspect.js";
import { type Cite, Sample } from "./sample.js";

interface Mergeable {
  merge(other: this): unknown;
}

interface Slot<Cell> {
  least: number;
  most: number;
  sample: Sample;
  cell: Cell;
}

const NOTHING: Mergeable = { merge: () => {} };

/** A histogram that needs no range beforehand: whenever the values outgrow it, neighbouring bins merge. */
export class Bins<Cell extends Mergeable = Mergeable> {
  readonly #most: number;
  readonly #newCell: () => Cell;
  #width: number;
  #slots = new Map<number, Slot<Cell>>();
  #low = Number.POSITIVE_INFINITY;
  #high = Number.NEGATIVE_INFINITY;

  static plain(): Bins {
    return new Bins(32, 2 ** -40, () => NOTHING);
  }

  /** `narrowest` is a power of two, so that every edge is exact. */
  constructor(most: number, narrowest: number, newCell: () => Cell) {
    this.#most = most;
    this.#width = narrowest;
    this.#newCell = newCell;
  }

  /** Returns the cell of the value's bin, for whatever else is to be added up there. */
  add(value: number, group: Inspected, seat?: number): Cell {
    if (value < this.#low || value > this.#high) this.#stretchTo(value);
    const slot = this.#slotAt(value);
    if (value < slot.least) slot.least = value;
    if (value > slot.most) slot.most = value;
    slot.sample.add(group, seat);
    return slot.cell;
  }

  /** The bins that hold anything, in order. */
  list<More extends object>(cite: Cite, more: (cell: Cell, bin: Bin) => More): (Bin & More)[] {
    return [...this.#slots]
      .sort(([a], [b]) => a - b)
      .map(([index, { least, most, sample, cell }]) => {
        const [from, to] = [index * this.#width, (index + 1) * this.#width];
        const bin = { from, to, least, most, count: sample.count, examples: cite(sample) };
        return { ...bin, ...more(cell, bin) };
      });
  }

  merge(other: Bins<Cell>): void {
    if (other.#slots.size === 0) return;
    while (this.#width < other.#width) this.#widen();
    this.#stretchTo(other.#low);
    this.#stretchTo(other.#high);
    for (const slot of other.#slots.values()) this.#absorb(slot);
  }

  #slotAt(value: number): Slot<Cell> {
    const index = Math.floor(value / this.#width);
    let slot = this.#slots.get(index);
    if (slot === undefined) {
      slot = { least: value, most: value, sample: new Sample(2), cell: this.#newCell() };
      this.#slots.set(index, slot);
    }
    return slot;
  }

  #absorb({ least, most, sample, cell }: Slot<Cell>): void {
    const slot = this.#slotAt(least);
    slot.least = Math.min(slot.least, least);
    slot.most = Math.max(slot.most, most);
    slot.sample.merge(sample);
    slot.cell.merge(cell);
  }

  #stretchTo(value: number): void {
    this.#low = Math.min(this.#low, value);
    this.#high = Math.max(this.#high, value);
    while (Math.floor(this.#high / this.#width) - Math.floor(this.#low / this.#width) >= this.#most) this.#widen();
  }

  #widen(): void {
    const narrow = this.#slots;
    this.#slots = new Map();
    this.#width *= 2;
    for (const slot of narrow.values()) this.#absorb(slot);
  }
}
