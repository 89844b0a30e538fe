import type { Segment } from "../model/trajectory.js";

interface Progress {
  /** Whether a row has said if it is the last. */
  marked: boolean;
  /** The turn of its last row, once that has come. */
  lastTurn: number | undefined;
  rows: number;
  /** Every turn below this one has come. Those that came ahead of it are in `early`. */
  nextTurn: number;
  early: Set<number> | undefined;
}

/** A `Progress` as JSON. It is part of the stored format. */
export type StoredProgress = [name: string, lastTurn: number | null, rows: number, nextTurn: number, early: number[]];

/** How far the trajectories of one group have come. */
export class Trajectories {
  /** How many lack their last row. */
  withoutEnd = 0;
  /** How many lack that or an earlier one. */
  incomplete = 0;
  readonly #byName = new Map<string, Progress>();

  static fromStored(stored: StoredProgress[]): Trajectories {
    const trajectories = new Trajectories();
    for (const [name, last, rows, nextTurn, early] of stored) {
      const progress = trajectories.#begin(name);
      Object.assign(progress, { lastTurn: last ?? undefined, rows, nextTurn, early: new Set(early) });
      if (isComplete(progress)) trajectories.incomplete--;
    }
    return trajectories;
  }

  /** Enough to tell its stragglers from the rows of another sampling. */
  toStored(): StoredProgress[] {
    return [...this.#byName].map(([name, { lastTurn = null, rows, nextTurn, early = [] }]) => [
      name,
      lastTurn,
      rows,
      nextTurn,
      [...early],
    ]);
  }

  /** Whether the row is a new one of a trajectory here. One that has come before is another attempt's, of the same name. */
  awaits({ trajectory, turn, last }: Segment): boolean {
    const progress = this.#byName.get(trajectory);
    if (progress === undefined || (progress.lastTurn !== undefined && (last === true || turn === undefined)))
      return false;
    return turn === undefined || (turn >= progress.nextTurn && !progress.early?.has(turn));
  }

  has({ trajectory }: Segment): boolean {
    return this.#byName.has(trajectory);
  }

  names(): Iterable<string> {
    return this.#byName.keys();
  }

  /** Whether a row is known to be missing, and not merely possible. */
  get lacksRows(): boolean {
    for (const progress of this.#byName.values()) {
      if (progress.early?.size || (progress.marked && !isComplete(progress))) return true;
    }
    return false;
  }

  /** Tells whether the row has ended its trajectory. */
  add({ trajectory, turn, last }: Segment): boolean {
    const progress = this.#byName.get(trajectory) ?? this.#begin(trajectory);
    const wasComplete = isComplete(progress);
    const place = turn ?? progress.rows;
    progress.rows++;
    progress.marked ||= last !== undefined;
    if (place > progress.nextTurn) progress.early = (progress.early ?? new Set<number>()).add(place);
    else if (place === progress.nextTurn) {
      do progress.nextTurn++;
      while (progress.early?.delete(progress.nextTurn));
    }
    const ends = last === true && progress.lastTurn === undefined;
    if (ends) {
      progress.lastTurn = place;
      this.withoutEnd--;
    }
    if (!wasComplete && isComplete(progress)) this.incomplete--;
    return ends;
  }

  #begin(name: string): Progress {
    const progress = { marked: false, lastTurn: undefined, rows: 0, nextTurn: 0, early: undefined };
    this.#byName.set(name, progress);
    this.withoutEnd++;
    this.incomplete++;
    return progress;
  }
}

function isComplete({ lastTurn, nextTurn }: Progress): boolean {
  return lastTurn !== undefined && nextTurn > lastTurn;
}
