import { isUtf8 } from "node:buffer";
import { RecordError } from "../core/errors.js";
import { parseJson } from "../core/json.js";
import { isBlank, lineTooLong, NEWLINE } from "../core/lines.js";
import { readRecord } from "../core/read-record.js";
import { decode, type Parsing } from "./parsing.js";

/** Reads a batch of JSON Lines. */
export function parseLines(parsing: Parsing): void {
  const { lines, fromLine } = parsing;
  const { finder, plan } = parsing.rules;
  const bytes = Buffer.from(lines.bytes.buffer, lines.bytes.byteOffset, lines.bytes.length);
  const wellEncoded = isUtf8(bytes);
  let position = lines.firstPosition - 1;

  for (let line = 0, start = 0, end = 0; start < bytes.length && !parsing.done; line++, start = end + 1) {
    end = bytes.indexOf(NEWLINE, start);
    if (end < 0) end = bytes.length;
    if (isBlank(bytes, start, end)) continue;
    position++;
    if (line < fromLine) continue;
    const text = wellEncoded ? decode(bytes, start, end) : bytes.toString(undefined, start, end);
    try {
      if (end - start > plan.maxLineBytes) throw new RecordError(lineTooLong(plan.maxLineBytes));
      if (!wellEncoded && !isUtf8(bytes.subarray(start, end))) throw new RecordError("not valid UTF-8");
      parsing.add(readRecord(parseJson(text), position, finder), text, line, position);
    } catch (error) {
      const isArray = position === 0 && text.startsWith("[");
      parsing.reject(error, line, text, isArray ? "; the input must be JSON Lines, not one array" : "");
    }
  }
}
