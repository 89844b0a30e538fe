import type { Records } from "../../io/read/batch-records.js";
import { stringifyExactly } from "../../util/json.js";
import type { Parsing } from "./parsing.js";

/** Reads a batch from a file that is not JSON Lines. */
export function parseRecords(parsing: Parsing, records: Records): void {
  const withSource = records.isJson && parsing.rules.hosted.includes(true);
  for (let index = parsing.fromLine; index < records.count && !parsing.done; index++) {
    try {
      const source = withSource ? records.text(index) : undefined;
      parsing.addRecord(records.read(index), source, index, parsing.lines.firstPosition + index);
    } catch (error) {
      parsing.reject(error, index, records.text(index) ?? shown(records, index));
    }
  }
}

/** A row of a table as JSON, if it can be read at all. */
function shown(records: Records, index: number): string {
  try {
    return stringifyExactly(records.read(index));
  } catch {
    return "";
  }
}
