import { isUtf8 } from "node:buffer";
import { RecordError } from "../core/errors.js";
import { parseJson } from "../core/json.js";
import { asBuffer, decode, isBlank, lineTooLong, NEWLINE, NOT_UTF8, pastMark } from "../core/lines.js";
import type { Parsing } from "./parsing.js";

/** Reads a batch of JSON Lines. */
export function parseLines(parsing: Parsing): void {
  const { lines, fromLine } = parsing;
  const { plan } = parsing.rules;
  const bytes = asBuffer(lines.bytes);
  const wellEncoded = isUtf8(bytes);
  let position = lines.firstPosition - 1;

  for (let line = 0, start = 0, end = 0; start < bytes.length && !parsing.done; line++, start = end + 1) {
    end = bytes.indexOf(NEWLINE, start);
    if (end < 0) end = bytes.length;
    if (isBlank(bytes, start, end)) continue;
    position++;
    if (line < fromLine) continue;
    start = pastMark(bytes, start);
    const text = wellEncoded ? decode(bytes, start, end) : bytes.toString(undefined, start, end);
    try {
      if (end - start > plan.maxLineBytes) throw new RecordError(lineTooLong(plan.maxLineBytes));
      if (!wellEncoded && !isUtf8(bytes.subarray(start, end))) throw new RecordError(NOT_UTF8);
      parsing.addRecord(parseJson(text), text, line, position);
    } catch (error) {
      parsing.reject(error, line, text);
    }
  }
}
