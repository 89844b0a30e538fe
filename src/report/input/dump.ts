// A raw dump, scored by the usual pipeline.

import { identity, map } from "rxjs";
import type { Input } from "../../io/read/readers.js";
import type { Scoring } from "../../model/events.js";
import type { FinishedGroup } from "../../model/group.js";
import { ofAttempts } from "../../model/group.js";
import type { Row } from "../../model/output.js";
import type { Rejection } from "../../model/rejection.js";
import type { ScoredRollout } from "../../model/scored.js";
import { verdictOf } from "../../model/term-result.js";
import type { Stream } from "../../pipeline/stream.js";
import type { PackedFacts } from "../../records/fact-fields.js";
import { BEFORE_TEXTS, unpacked } from "../../records/fact-fields.js";
import type { Texts } from "../../records/facts.js";
import { JsonWriter } from "../../util/json-writer.js";
import type { Member, RunGroup } from "../group.js";
import { Spool, type SpoolRange } from "./spool.js";

export interface Listener {
  onGroup(group: RunGroup): void;
  onRejected(rejection: Rejection): void;
}

export function scoreDump(stream: Stream, inputs: readonly Input[], listener: Listener): Promise<void> {
  const spool = new Spool();
  const { group, estimator } = stream.engine.settings;
  const out = new JsonWriter();
  const spooling = map((event: Scoring) =>
    event.type === "scores" ? { ...event, rollouts: event.rollouts.map((rollout) => spool.moveTexts(rollout)) } : event,
  );
  const groupsStayOpen = group.size === undefined && estimator !== undefined;
  return stream
    .read(inputs)
    .pipe(stream.score(listener.onRejected), groupsStayOpen ? spooling : identity, stream.collect(), stream.finish())
    .forEach((groups) => {
      for (const group of groups.map(ofAttempts)) {
        if (group.members.length > 0) listener.onGroup(runGroupOf(group, out, spool));
      }
    });
}

type FactRow = Pick<Row, "id" | "group" | "task" | "step" | "scores"> & { facts: PackedFacts };

/** Texts are most of a row and few are ever shown, so they are only copied, and parsed on demand. */
function runGroupOf({ members, advantages, late }: FinishedGroup, out: JsonWriter, spool: Spool): RunGroup {
  const parts = members.map((member) => member.splitAtLastValue(BEFORE_TEXTS));
  for (const [index, [before]] of parts.entries()) {
    out.char(index === 0 ? "[" : ",");
    out.bytes(before);
    out.json("0}");
  }
  out.char("]");
  const edges = [out.length];
  for (const [, texts] of parts) {
    out.bytes(texts);
    edges.push(out.length);
  }
  const copy = out.take();
  const rows: FactRow[] = JSON.parse(copy.toString("utf8", 0, edges[0]));
  const { group, task, step } = rows[0] as FactRow;
  const read = ({ id, scores, facts }: FactRow, index: number): Member => {
    const { reward, terms, traits } = members[index] as ScoredRollout;
    const texts = textsReader(copy, edges[index], edges[index + 1], spool);
    return {
      id,
      reward,
      advantage: advantages?.[index],
      correct: verdictOf(terms[0]),
      scores,
      facts: unpacked(facts),
      texts,
      estimatorInput: constant(traits.estimatorInput),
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
