// A raw dump, scored by the usual pipeline.
import type { Pipeline } from "../../config/pipeline.js";
import type { FinishedGroup } from "../../core/batch.js";
import type { Facts } from "../../core/facts.js";
import { JsonWriter } from "../../core/json-writer.js";
import type { Rejection, Row } from "../../core/records.js";
import { writeRows } from "../../core/row.js";
import type { Input } from "../../io/readers.js";
import type { RunGroup } from "../group.js";

export function scoreDump(
  pipeline: Pipeline,
  inputs: readonly Input[],
  onGroup: (group: RunGroup) => void,
  onRejected: (rejection: Rejection) => void,
): Promise<void> {
  const out = new JsonWriter();
  return pipeline
    .admit(inputs)
    .pipe(pipeline.score(onRejected), pipeline.collect(), pipeline.finish())
    .forEach((groups) => {
      for (const group of groups) if (group.members.length > 0) onGroup(runGroupOf(group, out));
    });
}

function runGroupOf(finished: FinishedGroup, out: JsonWriter): RunGroup {
  out.char("[");
  writeRows(out, finished, ",");
  out.length--;
  out.char("]");
  const rows: (Row & { facts: Facts })[] = JSON.parse(out.take().toString());
  const { group, task, step } = rows[0] as Row;
  const members = rows.map(({ id, reward, advantage, correct, scores, facts }, seat) => {
    // A number, since holding the member would hold its whole batch.
    const input = finished.members[seat]?.estimatorInput;
    return { id, reward, advantage, correct, scores, facts, estimatorInput: () => input };
  });
  return { group, task, step, members, whole: !finished.late };
}
