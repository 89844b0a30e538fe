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

/** How far the trajectories of one open group have come. */
export class Trajectories {
  /** How many lack their last row. */
  withoutEnd = 0;
  /** How many lack that or an earlier one. */
  incomplete = 0;
  readonly #byName = new Map<string, Progress>();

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
