import type { Data } from "../shape.js";
import { counted, portion, shareOf } from "../words.js";
import { graded, type Remark } from "./remark.js";

export function* dataRemarks({ bad_references: bad, agreed_wrong: agreed }: Data, rejected: number): Generator<Remark> {
  if (rejected > 0) {
    yield {
      id: "rejected",
      severity: "problem",
      headline: `${counted(rejected, "record")} could not be read`,
      detail: "Nothing here counts them. --rejects FILE saves them, with the reasons.",
      examples: [],
    };
  }
  yield {
    id: "bad_references",
    severity: graded(shareOf(bad), 0, 0.01),
    headline: bad.count === 0 ? "No reference was refused" : `The reference is unusable for ${portion(bad, "rollout")}`,
    detail: bad.reasons[0] ? `Most often: ${bad.reasons[0].text}.` : "",
    examples: bad.examples,
  };
  if (agreed === null) return;
  yield {
    id: "agreed_wrong",
    severity: graded(shareOf(agreed), 0, 0.1),
    headline:
      agreed.count === 0
        ? "No group agrees on a wrong answer"
        : `${portion(agreed, "group")} agree on an answer that the reference rejects`,
    detail: agreed.count === 0 ? "" : "Either the reference is wrong, or they share a mistake.",
    examples: agreed.examples,
  };
}
