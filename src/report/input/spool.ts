// Without a group size, every group stays open until the input ends. Its texts wait in a temporary file meanwhile.

import { readSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import type { ScoredRollout } from "../../model/scored.js";
import { BEFORE_TEXTS } from "../../records/fact-fields.js";
import type { Texts } from "../../records/facts.js";
import { messageOf } from "../../util/errors.js";
import { bytesOf, JsonWriter, withRoom } from "../../util/json-writer.js";
import { unnamedFile } from "../../util/unnamed-file.js";

/** Where a row's texts are, in their place. */
export type SpoolRange = [offset: number, length: number];

/** A small input never touches the disk. */
const BUFFER_BYTES = 2 ** 23;

export class Spool {
  readonly #unwritten = new JsonWriter();
  #rows = new JsonWriter();
  #written = 0;
  #file: number | undefined;

  /** Gives a row with the place of its texts in their stead. A partial row is left alone. */
  moveTexts(rollout: ScoredRollout): ScoredRollout {
    if (rollout.partial) return rollout;
    const [before, texts] = rollout.splitAtLastValue(BEFORE_TEXTS);
    this.#rows = withRoom(this.#rows);
    return rollout.withLastValue(this.#rows, before, `[${this.put(texts)}]`);
  }

  /** Takes `Texts` as JSON. */
  put(texts: Buffer): SpoolRange {
    const offset = this.#written + this.#unwritten.length;
    this.#unwritten.bytes(texts);
    if (this.#unwritten.length > BUFFER_BYTES) this.#flush();
    return [offset, texts.length];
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
      this.#file ??= unnamedFile();
      writeFileSync(this.#file, bytesOf(this.#unwritten.view, 0, this.#unwritten.length));
    } catch (error) {
      throw new Error(`cannot keep completions in ${tmpdir()}: ${messageOf(error)}; set TMPDIR, or give --group-size`);
    }
    this.#written += this.#unwritten.length;
    this.#unwritten.length = 0;
  }
}
