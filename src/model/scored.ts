// A scored rollout keeps its row as the JSON that a worker wrote, so the main thread only ever copies it. No other file
// knows how those bytes lie. They are in two parts:
//
//     whole    head: the id, the group's key and the reward
//              tail: the scores, the fields that are kept, and a brace
//     partial  head: three lines, which are the id and the key, the scores so far (or nothing), and the kept fields
//              tail: the payload for other processes
//
// For `--record`, the kept fields end with the rollout's texts, between two tabs. JSON has no other raw tab.
//
// Both forms are stored, so changing either needs a new FORMAT_VERSION and a migration.

import { NEWLINE, TAB } from "../util/bytes.js";
import type { JsonWriter, Literal } from "../util/json-writer.js";
import { bytesOf, copyOf, literal } from "../util/json-writer.js";
import type { Numbers } from "../util/numbers.js";
import type { FinishReason } from "./finish-reason.js";
import type { Score } from "./output.js";
import { writeScores } from "./score-json.js";
import type { Outcome, PartialScores, TermResult } from "./term-result.js";
import { packTerms, termResult, unpackTerms } from "./term-result.js";
import type { Traits } from "./traits.js";
import { packTraits, unpackTraits } from "./traits.js";
/** What a row takes from its rollout. */
export interface Naming {
  id: string;
  key: string;
  kept: string;
}

/** How one rubric's scores become a row. */
export interface RowFormat {
  rubric: { reward(scores: readonly Score[]): number | null };
  /** What precedes each score. */
  labels: Literal[];
}

export type StoredRollout = [
  reward: number | null,
  terms: [Outcome, number | null][],
  estimatorInput: number,
  finishReason: FinishReason,
  tokens: number,
  partial: boolean,
  head: string,
  tail: string,
];

const ID = literal(`{"id":`);
const REWARD = literal(`,"reward":`);

export class ScoredRollout {
  readonly reward: number | null;
  /** In the order of the rubric. */
  readonly terms: TermResult[];
  readonly traits: Traits;
  /** Some of its terms are still to run in other processes. */
  readonly partial: boolean;
  #bytes: DataView;
  readonly #start: number;
  /** Where the head ends and the tail begins. */
  readonly #gap: number;
  readonly #end: number;

  private constructor(
    reward: number | null,
    terms: TermResult[],
    traits: Traits,
    partial: boolean,
    bytes: DataView,
    start: number,
    gap: number,
    end: number,
  ) {
    this.reward = reward;
    this.terms = terms;
    this.traits = traits;
    this.partial = partial;
    this.#bytes = bytes;
    this.#start = start;
    this.#gap = gap;
    this.#end = end;
  }

  /** Here and below, the result keeps a view of what is written to `out`. */
  static whole(out: JsonWriter, naming: Naming, traits: Traits, scores: Score[], format: RowFormat): ScoredRollout {
    const start = out.length;
    writeName(out, naming);
    const reward = format.rubric.reward(scores);
    const gap = writeRewardAndScores(out, reward, scores, format);
    if (naming.kept !== "") out.json(naming.kept);
    out.char("}");
    return new ScoredRollout(reward, scores.map(termResult), traits, false, out.view, start, gap, out.length);
  }

  static partial(
    out: JsonWriter,
    naming: Naming,
    traits: Traits,
    scores: PartialScores,
    payload: string,
  ): ScoredRollout {
    const start = out.length;
    writeName(out, naming);
    writeScoresLine(out, scores);
    out.json(naming.kept);
    const gap = out.length;
    out.json(payload);
    return new ScoredRollout(null, scores.map(termResult), traits, true, out.view, start, gap, out.length);
  }

  /** In bytes. */
  get size(): number {
    return this.#end - this.#start;
  }

  get tailSize(): number {
    return this.#end - this.#gap;
  }

  writeHead(out: JsonWriter): void {
    out.raw(this.#bytes, this.#start, this.#gap);
  }

  /** The head of a whole row, with another's reward in the place of its own. */
  writeHeadWith(out: JsonWriter, { reward }: ScoredRollout): void {
    const length = bytesOf(this.#bytes, this.#start, this.#gap).lastIndexOf(":") + 1;
    out.raw(this.#bytes, this.#start, this.#start + length);
    out.number(reward);
  }

  /** Leaves out the texts that are only for the record. */
  writeTail(out: JsonWriter): void {
    const hasTexts = !this.partial && this.#bytes.getUint8(this.#end - 2) === TAB;
    out.raw(this.#bytes, this.#gap, hasTexts ? this.#next(TAB, this.#gap) : this.#end);
    if (hasTexts) out.char("}");
  }

  writeTailWithTexts(out: JsonWriter): void {
    out.raw(this.#bytes, this.#gap, this.#end);
  }

  /** The row's start, up to the end of its id. */
  idText(): string {
    return this.#text(this.#start, this.#gap).split(`,"group":`, 1)[0] as string;
  }

  /** Those of a whole row, by term. */
  scores(): Record<string, Score> {
    return JSON.parse(this.#text(this.#start, this.#end)).scores;
  }

  /** Those of a partial row. */
  scoresSoFar(): PartialScores {
    const from = this.#lineEnd(this.#start) + 1;
    const to = this.#lineEnd(from);
    return from === to ? this.terms.map(() => null) : JSON.parse(this.#text(from, to));
  }

  /** A partial row with more of its scores. */
  withScores(out: JsonWriter, scores: PartialScores): ScoredRollout {
    const start = out.length;
    const nameEnd = this.#lineEnd(this.#start);
    out.raw(this.#bytes, this.#start, nameEnd);
    writeScoresLine(out, scores);
    out.raw(this.#bytes, this.#lineEnd(nameEnd + 1) + 1, this.#end);
    const gap = out.length - this.tailSize;
    return new ScoredRollout(null, scores.map(termResult), this.traits, true, out.view, start, gap, out.length);
  }

  /** A partial row made whole. */
  completed(out: JsonWriter, scores: Score[], format: RowFormat): ScoredRollout {
    const start = out.length;
    const nameEnd = this.#lineEnd(this.#start);
    out.raw(this.#bytes, this.#start, nameEnd);
    const reward = format.rubric.reward(scores);
    const gap = writeRewardAndScores(out, reward, scores, format);
    out.raw(this.#bytes, this.#lineEnd(nameEnd + 1) + 1, this.#gap);
    out.char("}");
    return new ScoredRollout(reward, scores.map(termResult), this.traits, false, out.view, start, gap, out.length);
  }

  /** Cuts a whole row before the value of its last field. `label` is what first leads into that, within the tail. */
  splitAtLastValue(label: Buffer): [before: Buffer, value: Buffer] {
    const at = this.#gap + bytesOf(this.#bytes, this.#gap, this.#end).indexOf(label) + label.length;
    return [bytesOf(this.#bytes, this.#start, at), bytesOf(this.#bytes, at, this.#end - 1)];
  }

  /** `before` is from `splitAtLastValue`. */
  withLastValue(out: JsonWriter, before: Buffer, json: string): ScoredRollout {
    const start = out.length;
    out.bytes(before);
    out.json(`${json}}`);
    return this.#at(out.view, start, out.length);
  }

  /** Copies its row out of the buffer that it shares with its batch, so that keeping it keeps nothing else. */
  withOwnBytes(): ScoredRollout {
    return this.#at(copyOf(this.#bytes, this.#start, this.#end), 0, this.size);
  }

  /** Packs all but its bytes, which must be the next in `text`. Tells whether they are there and it fits. */
  pack(numbers: Numbers, text: DataView): boolean {
    numbers.put(this.reward);
    packTerms(this.terms, numbers);
    packTraits(this.traits, numbers);
    numbers.put(Number(this.partial));
    numbers.put(this.#gap - this.#start);
    numbers.put(this.size);
    return this.#bytes === text && numbers.at <= numbers.values.length;
  }

  /** Reads what `pack` wrote, and copies the bytes that lie in `text` from `base` on. */
  static unpack(count: number, numbers: Numbers, text: DataView, base: number): ScoredRollout[] {
    const rollouts = new Array<ScoredRollout>(count);
    let end = 0;
    for (let index = 0; index < count; index++) {
      const reward = numbers.nextOrNull();
      const terms = unpackTerms(numbers);
      const traits = unpackTraits(numbers);
      const partial = numbers.integer() === 1;
      const start = end;
      const gap = start + numbers.integer();
      end += numbers.integer();
      rollouts[index] = new ScoredRollout(reward, terms, traits, partial, text, start, gap, end);
    }
    const bytes = copyOf(text, base, base + end);
    for (const rollout of rollouts) rollout.#bytes = bytes;
    return rollouts;
  }

  /** As plain data, without its timings. */
  toStored(): StoredRollout {
    const { estimatorInput, finishReason, tokens } = this.traits;
    const terms = this.terms.map(({ outcome, value }): [Outcome, number | null] => [outcome, value]);
    const [head, tail] = [this.#text(this.#start, this.#gap), this.#text(this.#gap, this.#end)];
    return [this.reward, terms, estimatorInput, finishReason, tokens, this.partial, head, tail];
  }

  /** `timed` are its terms with their timings, if those are known. */
  static fromStored(stored: StoredRollout, timed?: TermResult[]): ScoredRollout {
    const [reward, results, estimatorInput, finishReason, tokens, partial, head, tail] = stored;
    const terms = timed ?? results.map(([outcome, value]) => ({ outcome, value, timing: undefined }));
    const traits = { estimatorInput, finishReason, tokens };
    const { buffer, byteOffset, length } = Buffer.from(head + tail);
    const bytes = new DataView(buffer, byteOffset, length);
    return new ScoredRollout(reward, terms, traits, partial, bytes, 0, Buffer.byteLength(head), length);
  }

  /** The same rollout, with its head at `start` of other bytes. */
  #at(bytes: DataView, start: number, end: number): ScoredRollout {
    const gap = start + this.#gap - this.#start;
    return new ScoredRollout(this.reward, this.terms, this.traits, this.partial, bytes, start, gap, end);
  }

  #text(start: number, end: number): string {
    return bytesOf(this.#bytes, start, end).toString();
  }

  #lineEnd(from: number): number {
    return this.#next(NEWLINE, from);
  }

  #next(byte: number, from: number): number {
    let at = from;
    while (this.#bytes.getUint8(at) !== byte) at++;
    return at;
  }
}

/** Marks the last of a row's kept fields as being only for the record. */
export function asTexts(fields: string): string {
  return `\t${fields}\t`;
}

function writeName(out: JsonWriter, { id, key }: Naming): void {
  out.literal(ID);
  out.string(id);
  out.char(",");
  out.json(key);
}

/** Returns where the head ends, which is between the two. */
function writeRewardAndScores(out: JsonWriter, reward: number | null, scores: Score[], { labels }: RowFormat): number {
  out.literal(REWARD);
  out.number(reward);
  const gap = out.length;
  writeScores(out, labels, scores);
  return gap;
}

function writeScoresLine(out: JsonWriter, scores: PartialScores): void {
  out.char("\n");
  if (scores.some((score) => score !== null)) out.json(JSON.stringify(scores));
  out.char("\n");
}
