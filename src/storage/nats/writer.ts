import type { JsonRecords } from "../../io/text/body-records.js";
import { takeWhile } from "../../util/lists.js";
import { Pace } from "../../util/time.js";
import { countFrom, encodeEntry, pick } from "../journal/entry.js";
import { PER_MESSAGE } from "./deployment.js";
import type { Subject } from "./subject.js";

interface Waiting {
  records: JsonRecords;
  positions: number[];
  resolve(): void;
  reject(error: unknown): void;
}

/** How long a request waits for NATS before its sender is told to try again. */
const PATIENCE_MS = 8000;
const PACE_MS = 20;

/** Stores one run's records in one partition, in order. All that comes while a message is on its way goes in the next. */
export class Writer {
  readonly #subject: Subject;
  readonly #waiting: Waiting[] = [];
  readonly #pace = new Pace(PACE_MS);
  #writing = false;

  constructor(subject: Subject) {
    this.#subject = subject;
  }

  async add(records: JsonRecords, positions: number[]): Promise<void> {
    const stored: Promise<void>[] = [];
    for (let start = 0; start < positions.length; start += PER_MESSAGE) {
      const some = positions.slice(start, start + PER_MESSAGE);
      const part = { records: pick(records, countFrom(start, some.length)), positions: some };
      stored.push(new Promise((resolve, reject) => this.#waiting.push({ ...part, resolve, reject })));
    }
    if (!this.#writing) void this.#write();
    await Promise.all(stored);
  }

  async #write(): Promise<void> {
    this.#writing = true;
    while (this.#waiting.length > 0) {
      await this.#pace.step();
      let count = 0;
      const parts = takeWhile(this.#waiting, ({ positions }) => {
        count += positions.length;
        return count <= PER_MESSAGE;
      });
      const entry = encodeEntry(
        parts.map(({ records }) => records),
        parts.flatMap(({ positions }) => positions),
      );
      const deadline = performance.now() + PATIENCE_MS;
      try {
        await this.#subject.append(entry, { giveUp: () => performance.now() > deadline });
        for (const { resolve } of parts) resolve();
      } catch (error) {
        for (const { reject } of [...parts, ...this.#waiting.splice(0)]) reject(error);
      }
    }
    this.#writing = false;
  }
}
