// Without a group size, every group stays open until the input ends. Its texts wait in a temporary file meanwhile.
import { randomUUID } from "node:crypto";
import { openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ScoredRollout } from "../../core/batch.js";
import { messageOf } from "../../core/errors.js";
import { type Texts, textsStart } from "../../core/facts.js";
import { bytesOf, JsonWriter } from "../../core/json-writer.js";

/** Where a row's texts are, in their place. */
export type Ticket = [offset: number, length: number];

/** A small input never touches the disk. */
const BUFFER_BYTES = 2 ** 23;

export class Spool {
  readonly #unwritten = new JsonWriter();
  readonly #rows = new JsonWriter();
  #written = 0;
  #file: number | undefined;

  /** The same rollouts, with tickets for their texts. A draft is left alone, since it is not yet a row. */
  checkIn(rollouts: ScoredRollout[]): ScoredRollout[] {
    const rows = this.#rows;
    const places = rollouts.map((rollout) => {
      const { bytes, start, end, suspended } = rollout;
      if (suspended) return undefined;
      const from = textsStart(rollout);
      const place = rows.length;
      rows.raw(bytes, start, from);
      rows.json(`[${this.#written + this.#unwritten.length},${end - 1 - from}]}`);
      this.#unwritten.raw(bytes, from, end - 1);
      return { start: place, end: rows.length };
    });
    if (this.#unwritten.length > BUFFER_BYTES) this.#flush();
    const { buffer, byteOffset, length } = rows.take();
    const bytes = new DataView(buffer, byteOffset, length);
    return rollouts.map((rollout, index) => {
      const place = places[index];
      return place ? { ...rollout, ...place, bytes, gap: place.start + rollout.gap - rollout.start } : rollout;
    });
  }

  read([offset, length]: Ticket): Texts {
    const at = offset - this.#written;
    if (at >= 0) return JSON.parse(bytesOf(this.#unwritten.view, at, at + length).toString());
    const bytes = Buffer.alloc(length);
    readSync(this.#file as number, bytes, 0, length, offset);
    return JSON.parse(bytes.toString());
  }

  #flush(): void {
    try {
      this.#file ??= anonymousFile();
      writeFileSync(this.#file, bytesOf(this.#unwritten.view, 0, this.#unwritten.length));
    } catch (error) {
      throw new Error(`cannot keep completions in ${tmpdir()}: ${messageOf(error)}; set TMPDIR, or give --group-size`);
    }
    this.#written += this.#unwritten.length;
    this.#unwritten.length = 0;
  }
}

/** It has no name once it is open, so it goes with the process however that ends. */
function anonymousFile(): number {
  const path = join(tmpdir(), `rollscore-${randomUUID()}`);
  const file = openSync(path, "wx+", 0o600);
  unlinkSync(path);
  return file;
}
