import type { Batch, Refused } from "../../model/batch.js";
import { isBlank, NEWLINE, pastMark } from "../../util/bytes.js";
import type { TextCutting } from "../read/cutting.js";
import type { Scanner, TextSource } from "./record-cutter.js";
import { RecordCutter } from "./record-cutter.js";

/** In JSON Lines a newline ends a record whatever precedes it, so a damaged line costs only itself. */
const LINE_SCANNER: Scanner = {
  newline: NEWLINE,
  next: (bytes, from) => bytes.indexOf(NEWLINE, from),
  trim: (bytes, start, end) => (isBlank(bytes, start, end) ? undefined : [pastMark(bytes, start), end]),
};

export function lineBatches(text: TextSource, cutting: TextCutting): AsyncGenerator<Batch | Refused> {
  return new RecordCutter(text, LINE_SCANNER, { format: "json" }, cutting).batches();
}
