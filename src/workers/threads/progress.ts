import { FINISH_REASONS, type FinishReason } from "../../model/finish-reason.js";
import type { Outcome } from "../../model/scored.js";
import { OUTCOMES, type ScoredRollout, type TermResult, type Timing } from "../../model/scored.js";
import { copyOf, JsonWriter } from "../../util/json-writer.js";

export const Stage = { sent: 0, loading: 1, parsing: 2, scoring: 3 } as const;
export type Stage = (typeof Stage)[keyof typeof Stage];

/** In `term`, while no reward function is being called. */
export const NO_TERM = -1;

const Cell = { stage: 0, unclaimed: 1, written: 2, term: 3, thread: 4, inLeftover: 5 } as const;
const CELL_BYTES = 64;
const NUMBER_BYTES = 2 ** 20;
const TEXT_BYTES = 2 ** 21;
/** An entry's numbers, beside those of each of its terms. */
const ENTRY_HEAD = 8;
const TERM_NUMBERS = 4;

/**
 * The shared memory in which a worker says what it is doing and writes each result as it gets it. The main thread can
 * read it while the worker is stuck, and after it has died: that is how a fault costs one rollout and not its batch.
 */
export class Progress {
  readonly memory: SharedArrayBuffer;
  /** Worker: where to write each row, before adding its result. */
  readonly rows: JsonWriter;
  readonly #cells: Int32Array;
  readonly #numbers: Float64Array;
  readonly #text: DataView;
  // Each side keeps its own place.
  #entries = 0;
  #numberAt = 0;
  #textAt = 0;

  constructor(memory = new SharedArrayBuffer(CELL_BYTES + NUMBER_BYTES + TEXT_BYTES)) {
    this.memory = memory;
    this.#cells = new Int32Array(memory, 0, CELL_BYTES / 4);
    this.#numbers = new Float64Array(memory, CELL_BYTES, NUMBER_BYTES / 8);
    this.#text = new DataView(memory, CELL_BYTES + NUMBER_BYTES, TEXT_BYTES);
    this.rows = new JsonWriter(this.#text);
  }

  reset(): void {
    this.#cells.fill(0);
    this.term = NO_TERM;
    this.#entries = this.#numberAt = this.#textAt = 0;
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
  write({ reward, terms, estimatorInput, finishReason, tokens, partial, bytes, gap, end }: ScoredRollout): boolean {
    const numbers = this.#numbers;
    let at = this.#numberAt;
    if (bytes !== this.#text || at + ENTRY_HEAD + TERM_NUMBERS * terms.length > numbers.length) return false;
    numbers[at++] = end;
    numbers[at++] = reward ?? Number.NaN;
    numbers[at++] = terms.length;
    for (const { outcome, value, timing } of terms) {
      numbers[at++] = OUTCOMES.indexOf(outcome);
      numbers[at++] = value ?? Number.NaN;
      numbers[at++] = timing === undefined ? Number.NaN : timing.waited;
      numbers[at++] = timing === undefined ? Number.NaN : timing.took;
    }
    numbers[at++] = estimatorInput;
    numbers[at++] = FINISH_REASONS.indexOf(finishReason);
    numbers[at++] = tokens;
    numbers[at++] = partial ? 1 : 0;
    numbers[at++] = gap;
    this.#numberAt = at;
    Atomics.store(this.#cells, Cell.written, ++this.#entries);
    return true;
  }

  /** Main thread: the results written since it last read. */
  read(): ScoredRollout[] {
    const count = Atomics.load(this.#cells, Cell.written) - this.#entries;
    this.#entries += count;
    const base = this.#textAt;
    const rollouts = new Array<ScoredRollout>(count);
    for (let index = 0; index < count; index++) rollouts[index] = this.#entry(base);
    const bytes = copyOf(this.#text, base, this.#textAt);
    for (const rollout of rollouts) rollout.bytes = bytes;
    return rollouts;
  }

  /** Its places in the text count from `base`. */
  #entry(base: number): ScoredRollout {
    const start = this.#textAt - base;
    this.#textAt = this.#integer();
    return {
      reward: orNull(this.#next()),
      terms: this.#terms(),
      estimatorInput: this.#next(),
      finishReason: FINISH_REASONS[this.#integer()] as FinishReason,
      tokens: this.#next(),
      partial: this.#integer() === 1,
      bytes: this.#text,
      start,
      gap: this.#integer() - base,
      end: this.#textAt - base,
    };
  }

  #terms(): TermResult[] {
    const terms = new Array<TermResult>(this.#integer());
    for (let index = 0; index < terms.length; index++) {
      const outcome = OUTCOMES[this.#integer()] as Outcome;
      terms[index] = { outcome, value: orNull(this.#next()), timing: this.#timing() };
    }
    return terms;
  }

  #timing(): Timing | undefined {
    const waited = this.#next();
    const took = this.#next();
    return Number.isNaN(took) ? undefined : { waited, took };
  }

  /** V8 would otherwise keep each as a double, in an object of its own. */
  #integer(): number {
    return this.#next() | 0;
  }

  #next(): number {
    return this.#numbers[this.#numberAt++] as number;
  }
}

function orNull(value: number): number | null {
  return Number.isNaN(value) ? null : value;
}
