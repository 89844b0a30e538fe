// Without a group size, every group stays open until the input ends. Its texts wait in a temporary file meanwhile.
import { randomUUID } from "node:crypto";
import { openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ScoredRollout } from "../../model/scored.js";
import { textsStart } from "../../records/fact-fields.js";
import type { Texts } from "../../records/facts.js";
import { messageOf } from "../../util/errors.js";
import { bytesOf, copyOf, JsonWriter } from "../../util/json-writer.js";

/** Where a row's texts are, in their place. */
export type SpoolRange = [offset: number, length: number];

/** A small input never touches the disk. */
const BUFFER_BYTES = 2 ** 23;

export class Spool {
  readonly #unwritten = new JsonWriter();
  readonly #rows = new JsonWriter();
  #written = 0;
  #file: number | undefined;

  /** Gives each rollout a row with a ticket for its texts. A draft is left alone, since it is not yet a row. */
  moveTexts(rollouts: readonly ScoredRollout[]): void {
    const rows = this.#rows;
    const finished = rollouts.filter(({ partial }) => !partial);
    for (const rollout of finished) {
      const { bytes, start, gap, end } = rollout;
      const from = textsStart(rollout);
      rollout.start = rows.length;
      rollout.gap = rows.length + gap - start;
      rows.raw(bytes, start, from);
      rows.json(`[${this.#written + this.#unwritten.length},${end - 1 - from}]}`);
      rollout.end = rows.length;
      this.#unwritten.raw(bytes, from, end - 1);
    }
    const bytes = copyOf(rows.view, 0, rows.length);
    rows.length = 0;
    for (const rollout of finished) rollout.bytes = bytes;
    if (this.#unwritten.length > BUFFER_BYTES) this.#flush();
  }

  read([offset, length]: SpoolRange): Texts {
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
