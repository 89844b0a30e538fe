import { JsonReader } from "../../io/text/json-reader.js";
import { asBuffer, decodeExactly, isBlank, lineTooLong, NEWLINE, pastMark } from "../../util/bytes.js";
import { RecordError } from "../../util/errors.js";
import { parseJson } from "../../util/json.js";
import type { Parsing } from "./parsing.js";

/** Reads a batch of JSON Lines. */
export function parseLines(parsing: Parsing): void {
  const { lines, fromLine } = parsing;
  const { plan, hosted } = parsing.rules;
  const withSource = hosted.includes(true);
  const bytes = asBuffer(lines.bytes);
  const reader = new JsonReader(bytes);
  let position = lines.firstPosition - 1;

  for (let line = 0, start = 0, end = 0; start < bytes.length && !parsing.done; line++, start = end + 1) {
    const usual = withSource || line < fromLine ? undefined : reader.readLine(start);
    end = usual === undefined ? bytes.indexOf(NEWLINE, start) : reader.lineEnd;
    if (end < 0) end = bytes.length;
    if (isBlank(bytes, start, end)) continue;
    position++;
    if (line < fromLine) continue;
    start = pastMark(bytes, start);
    try {
      if (end - start > plan.maxLineBytes) throw new RecordError(lineTooLong(plan.maxLineBytes));
      const source = withSource ? decodeExactly(bytes, start, end) : undefined;
      parsing.addRecord(usual ?? parseJson(source ?? decodeExactly(bytes, start, end)), source, line, position);
    } catch (error) {
      parsing.reject(error, line, bytes.toString(undefined, start, end));
    }
  }
}
