// A raw dump, scored by the usual pipeline.
import { identity, map } from "rxjs";
import type { Pipeline } from "../../config/pipeline.js";
import type { FinishedGroup, Scoring } from "../../core/batch.js";
import type { Facts, Texts } from "../../core/facts.js";
import { JsonWriter } from "../../core/json-writer.js";
import type { Rejection, Row } from "../../core/records.js";
import { writeRows } from "../../core/row.js";
import type { Input } from "../../io/readers.js";
import type { Member, RunGroup } from "../group.js";
import type { Spool, Ticket } from "./spool.js";

export interface Listener {
  onGroup(group: RunGroup): void;
  onRejected(rejection: Rejection): void;
}

export function scoreDump(
  pipeline: Pipeline,
  inputs: readonly Input[],
  spool: Spool,
  listener: Listener,
): Promise<void> {
  const { group, estimator } = pipeline.settings;
  const out = new JsonWriter();
  const spooling = map(
    (event: Scoring): Scoring =>
      event.type === "scores" ? { ...event, rollouts: spool.checkIn(event.rollouts) } : event,
  );
  const groupsStayOpen = group.size === undefined && estimator !== undefined;
  return pipeline
    .admit(inputs)
    .pipe(
      pipeline.score(listener.onRejected),
      groupsStayOpen ? spooling : identity,
      pipeline.collect(),
      pipeline.finish(),
    )
    .forEach((groups) => {
      for (const group of groups) if (group.members.length > 0) listener.onGroup(runGroupOf(group, out, spool));
    });
}

type FactRow = Row & { facts: Facts; texts: Texts | Ticket };

function runGroupOf(finished: FinishedGroup, out: JsonWriter, spool: Spool): RunGroup {
  out.char("[");
  writeRows(out, finished, ",");
  out.length--;
  out.char("]");
  const rows: FactRow[] = JSON.parse(out.take().toString());
  const { group, task, step } = rows[0] as Row;
  const members: Member[] = [];
  for (const [seat, row] of rows.entries()) members.push(memberOf(row, finished.members[seat]?.estimatorInput, spool));
  return { group, task, step, members, whole: !finished.late };
}

function memberOf(row: FactRow, input: number | undefined, spool: Spool): Member {
  const { id, reward, advantage, correct, scores, facts, texts } = row;
  const read = (): Texts => (Array.isArray(texts) ? spool.read(texts) : texts);
  return { id, reward, advantage, correct, scores, facts, texts: read, estimatorInput: () => input };
}
