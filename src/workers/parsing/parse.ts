import type { Records } from "../../model/layout.js";
import { unlessFails } from "../../util/errors.js";
import { stringifyExactly } from "../../util/json.js";
import type { Parsing } from "./parsing.js";
import { requestAdder } from "./requests.js";
/** Reads a batch's records into rollouts. One that cannot be read is rejected, and costs only itself. */
export function parse(parsing: Parsing, records: Records): void {
  const { requests } = parsing.lines;
  const add = requests ? requestAdder(parsing, requests, records) : fileAdder(parsing, records);
  for (let line = parsing.fromLine; line < records.count && !parsing.done; line++) {
    try {
      add(line);
    } catch (error) {
      // A row of a table is shown as JSON, if it can be read at all.
      parsing.reject(error, line, records.text(line) ?? unlessFails(() => stringifyExactly(records.read(line))) ?? "");
    }
  }
}

function fileAdder(parsing: Parsing, records: Records): (line: number) => void {
  const withSource = records.isJson && parsing.rules.hosted.includes(true);
  const { firstPosition } = parsing.lines;
  return (line) =>
    parsing.addRecord(records.read(line), withSource ? records.text(line) : undefined, line, firstPosition + line);
}
