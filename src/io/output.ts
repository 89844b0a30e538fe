// What is written to sinks, as JSON Lines.
import type { FinishedGroup } from "../core/batch.js";
import type { Rejection } from "../core/records.js";
import { groupText, rowsText } from "../core/row.js";
import type { Sink } from "./sink.js";

/** The end of a file can finish more groups at once than one string can hold. */
const CHUNK_LENGTH = 2 ** 18;

export function groupWriter(
  sink: Sink,
  emit: "rows" | "groups",
  configHash: string,
): (groups: FinishedGroup[]) => void {
  return (groups) => {
    let text = "";
    for (const group of groups) {
      text += emit === "rows" ? rowsText(group, "\n") : `${groupText(group, configHash)}\n`;
      if (text.length < CHUNK_LENGTH) continue;
      sink.write(text);
      text = "";
    }
    if (text !== "") sink.write(text);
  };
}

/** Writes `{file, line, reason, text}` for each rejection, joining the pieces of an oversized line. */
export function rejectionWriter(sink: Sink): (rejection: Rejection) => void {
  let midLine = false;
  return ({ file, line, reason, text, continues = false }) => {
    const opening = midLine ? "" : `${JSON.stringify({ file, line, reason }).slice(0, -1)},"text":"`;
    sink.write(`${opening}${JSON.stringify(text).slice(1, -1)}${continues ? "" : '"}\n'}`);
    midLine = continues;
  };
}
