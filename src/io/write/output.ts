// What is written to sinks, as JSON Lines.
import type { FinishedGroup } from "../../model/group.js";
import type { Rejection } from "../../model/rejection.js";
import { writeGroup, writeRows } from "../../model/row.js";
import { JsonWriter } from "../../util/json-writer.js";
import type { Sink } from "./sink.js";

const CHUNK_BYTES = 2 ** 20;

export function groupWriter(
  sink: Sink,
  emit: "rows" | "groups",
  configHash: string,
): (groups: FinishedGroup[]) => void {
  const out = new JsonWriter();
  const flush = (): void => {
    if (out.length > 0) sink.write(out.take());
  };
  return (groups) => {
    for (const group of groups) {
      if (emit === "rows") writeRows(out, group, "\n");
      else {
        writeGroup(out, group, configHash);
        out.char("\n");
      }
      if (out.length > CHUNK_BYTES) flush();
    }
    flush();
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
