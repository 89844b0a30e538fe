import { ScoredRollout } from "../../model/scored.js";
import { JsonWriter } from "../../util/json-writer.js";
import { sumOf } from "../../util/lists.js";
import { Numbers } from "../../util/numbers.js";

export const Stage = { sent: 0, loading: 1, parsing: 2, scoring: 3 } as const;
export type Stage = (typeof Stage)[keyof typeof Stage];

/** In `term`, while no reward function is being called. */
export const NO_TERM = -1;

const Cell = { stage: 0, unclaimed: 1, written: 2, term: 3, thread: 4, inLeftover: 5 } as const;
const CELL_BYTES = 64;
const NUMBER_BYTES = 2 ** 20;
const TEXT_BYTES = 2 ** 21;

/**
 * The shared memory in which a worker says what it is doing and writes each result as it gets it. The main thread can
 * read it while the worker is stuck, and after it has died: that is how a fault costs one rollout and not its batch.
 */
export class Progress {
  readonly memory: SharedArrayBuffer;
  /** Worker: where to write each row, before adding its result. */
  readonly rows: JsonWriter;
  readonly #cells: Int32Array;
  readonly #numbers: Numbers;
  readonly #text: DataView;
  // Each side keeps its own place.
  #entries = 0;
  #textAt = 0;

  constructor(memory = new SharedArrayBuffer(CELL_BYTES + NUMBER_BYTES + TEXT_BYTES)) {
    this.memory = memory;
    this.#cells = new Int32Array(memory, 0, CELL_BYTES / 4);
    this.#numbers = new Numbers(new Float64Array(memory, CELL_BYTES, NUMBER_BYTES / 8));
    this.#text = new DataView(memory, CELL_BYTES + NUMBER_BYTES, TEXT_BYTES);
    this.rows = new JsonWriter(this.#text);
  }

  reset(): void {
    this.#cells.fill(0);
    this.term = NO_TERM;
    this.#entries = this.#numbers.at = this.#textAt = 0;
  }

  get stage(): Stage {
    return Atomics.load(this.#cells, Cell.stage) as Stage;
  }

  set stage(stage: Stage) {
    Atomics.store(this.#cells, Cell.stage, stage);
  }

  /** The index, in its rubric, of the term being called. */
  get term(): number {
    return Atomics.load(this.#cells, Cell.term);
  }

  set term(index: number) {
    this.#cells[Cell.term] = index;
  }

  /** Whether the code now running was left behind by an earlier call than the one in `term`. */
  get inLeftover(): boolean {
    return Atomics.load(this.#cells, Cell.inLeftover) === 1;
  }

  set inLeftover(running: boolean) {
    this.#cells[Cell.inLeftover] = Number(running);
  }

  /** The worker's `threadId`, once it has begun. */
  get thread(): number {
    return Atomics.load(this.#cells, Cell.thread);
  }

  set thread(id: number) {
    Atomics.store(this.#cells, Cell.thread, id);
  }

  /** Worker: puts its rollouts up to be claimed. */
  offer(count: number): void {
    Atomics.store(this.#cells, Cell.unclaimed, count);
  }

  /** Worker: takes the next rollout, unless the rest were taken back. */
  claim(): boolean {
    return Atomics.sub(this.#cells, Cell.unclaimed, 1) > 0;
  }

  /** Main thread: takes back the rollouts that the worker has not started, and tells how many. */
  takeBack(): number {
    return Math.max(0, Atomics.exchange(this.#cells, Cell.unclaimed, 0));
  }

  /** Worker: adds a result, unless there is no room for it. */
  write(rollout: ScoredRollout): boolean {
    if (!rollout.pack(this.#numbers, this.#text)) return false;
    Atomics.store(this.#cells, Cell.written, ++this.#entries);
    return true;
  }

  /** Main thread: the results written since it last read. */
  read(): ScoredRollout[] {
    const count = Atomics.load(this.#cells, Cell.written) - this.#entries;
    const rollouts = ScoredRollout.unpack(count, this.#numbers, this.#text, this.#textAt);
    this.#entries += count;
    this.#textAt += sumOf(rollouts, ({ size }) => size);
    return rollouts;
  }
}
