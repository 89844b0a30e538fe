import type { PlainRecord } from "../../io/read/plain-records.js";
import { unjoinedNote } from "../../records/references.js";
import { stringifyJson } from "../../util/json.js";
import { counted } from "../words.js";
import type { Listener } from "./dump.js";
import { Regrouper } from "./regroup.js";
import { rowsIn } from "./row-schema.js";
import type { RowReader } from "./rows.js";

/** Returns what the reader of the report should know about the input. */
export async function readScored(
  batches: AsyncIterable<PlainRecord[]>,
  reader: RowReader,
  { onGroup, onRejected }: Listener,
  groupSize: number | undefined,
): Promise<string[]> {
  const regrouper = new Regrouper(onGroup, groupSize);
  for await (const batch of batches) {
    for (const { value, fault, file, line, text } of batch) {
      if (fault !== undefined) onRejected({ file, line, reason: fault, text: text() });
      for (const row of fault === undefined ? rowsIn(value) : []) {
        const read = reader.read(row);
        if (typeof read === "string") onRejected({ file, line, reason: read, text: stringifyJson(row) });
        else if (!read.isEarlier) regrouper.add(read);
      }
    }
  }
  regrouper.end();
  const { partial, inferred } = regrouper;
  const notes: string[] = [];
  if (partial > 0) {
    notes.push(
      `Rows are missing from ${counted(partial, "group")}, or lie far apart. Each is judged by the rows at hand.`,
    );
  }
  if (inferred > 0) {
    const by = groupSize === undefined ? "by name and step; --group-size parts those of one step" : `in ${groupSize}s`;
    notes.push(`Rollouts that got only a reward were put into ${counted(inferred, "group")}, ${by}.`);
  }
  if (reader.unjoined > 0) notes.push(unjoinedNote(counted(reader.unjoined, "rollout")));
  if (reader.contentFault !== undefined) notes.push(`Some rows are shown without their texts: ${reader.contentFault}`);
  return notes;
}
