// A run that was scored before.
import { RecordError } from "../../core/errors.js";
import { stringifyJson } from "../../core/json.js";
import { counted } from "../words.js";
import type { Listener } from "./dump.js";
import type { plainRecords } from "./records.js";
import { Regrouper } from "./regroup.js";
import { type RowReader, rowsIn } from "./rows.js";

/** Returns what the reader of the report should know about the input. */
export async function readScored(
  batches: ReturnType<typeof plainRecords>,
  reader: RowReader,
  { onGroup, onRejected }: Listener,
): Promise<string[]> {
  const regrouper = new Regrouper(onGroup);
  for await (const batch of batches) {
    for (const item of batch) {
      if (!("record" in item)) {
        onRejected(item);
        continue;
      }
      for (const row of rowsIn(item.record)) {
        try {
          regrouper.add(reader.read(row));
        } catch (error) {
          if (!(error instanceof RecordError)) throw error;
          onRejected({ file: item.file, line: item.line, reason: error.message, text: stringifyJson(row) });
        }
      }
    }
  }
  regrouper.end();
  const { partial } = regrouper;
  const notes: string[] = [];
  if (partial > 0) {
    notes.push(
      `Rows are missing from ${counted(partial, "group")}, or lie far apart. Each is judged by the rows at hand.`,
    );
  }
  if (reader.contentFault !== undefined) notes.push(`Some kept fields could not be read: ${reader.contentFault}`);
  return notes;
}
