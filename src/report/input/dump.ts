// A raw dump, scored by the usual pipeline.
import { identity, tap } from "rxjs";
import type { Input } from "../../io/read/readers.js";
import type { Scoring } from "../../model/events.js";
import type { FinishedGroup } from "../../model/group.js";
import type { Rejection, Row } from "../../model/rollout.js";
import { type ScoredRollout, verdictOf } from "../../model/scored.js";
import type { Pipeline } from "../../pipeline/pipeline.js";
import { type PackedFacts, textsStart, unpacked } from "../../records/fact-fields.js";
import type { Texts } from "../../records/facts.js";
import { JsonWriter } from "../../util/json-writer.js";
import type { Member, RunGroup } from "../group.js";
import { Spool, type SpoolRange } from "./spool.js";

export interface Listener {
  onGroup(group: RunGroup): void;
  onRejected(rejection: Rejection): void;
}

export function scoreDump(pipeline: Pipeline, inputs: readonly Input[], listener: Listener): Promise<void> {
  const spool = new Spool();
  const { group, estimator } = pipeline.settings;
  const out = new JsonWriter();
  const spooling = tap((event: Scoring) => {
    if (event.type === "scores") spool.moveTexts(event.rollouts);
  });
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

type FactRow = Pick<Row, "id" | "group" | "task" | "step" | "scores"> & { facts: PackedFacts };

/** Texts are most of a row and few are ever shown, so they are only copied, and parsed on demand. */
function runGroupOf({ members, advantages, late }: FinishedGroup, out: JsonWriter, spool: Spool): RunGroup {
  const starts = members.map(textsStart);
  members.forEach(({ bytes, start }, seat) => {
    out.char(seat === 0 ? "[" : ",");
    out.raw(bytes, start, starts[seat] as number);
    out.json("0}");
  });
  out.char("]");
  const edges = [out.length];
  members.forEach(({ bytes, end }, seat) => {
    out.raw(bytes, starts[seat] as number, end - 1);
    edges.push(out.length);
  });
  const copy = out.take();
  const rows: FactRow[] = JSON.parse(copy.toString("utf8", 0, edges[0]));
  const { group, task, step } = rows[0] as FactRow;
  const read = ({ id, scores, facts }: FactRow, seat: number): Member => {
    const { reward, terms, estimatorInput } = members[seat] as ScoredRollout;
    const texts = textsReader(copy, edges[seat], edges[seat + 1], spool);
    return {
      id,
      reward,
      advantage: advantages?.[seat],
      correct: verdictOf(terms[0]),
      scores,
      facts: unpacked(facts),
      texts,
      estimatorInput: constant(estimatorInput),
    };
  };
  return { group, task, step, members: rows.map(read), whole: !late };
}

// These two stand apart so that an example, which keeps them, does not keep its whole batch.

function textsReader(bytes: Buffer, start: number | undefined, end: number | undefined, spool: Spool): () => Texts {
  return () => {
    const texts: Texts | SpoolRange = JSON.parse(bytes.toString("utf8", start, end));
    return Array.isArray(texts) ? spool.read(texts) : texts;
  };
}

function constant(value: number): () => number {
  return () => value;
}
