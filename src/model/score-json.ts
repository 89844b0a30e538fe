// The `scores` of a row, as JSON.

import type { JsonWriter, Literal } from "../util/json-writer.js";
import { literal } from "../util/json-writer.js";
import type { Score } from "./output.js";

const VALUE = literal(`{"status":"scored","value":`);
const CORRECT = literal(`,"correct":true`);
const INCORRECT = literal(`,"correct":false`);
const ANSWER = literal(`,"answer":`);
const EXPLANATION = literal(`,"explanation":`);

/** What precedes each term's score in a row. */
export function scoreLabels(names: readonly string[]): Literal[] {
  return names.map((name, index) => literal(`${index === 0 ? `,"scores":{` : ","}${JSON.stringify(name)}:`));
}

export function writeScores(out: JsonWriter, labels: readonly Literal[], scores: readonly Score[]): void {
  for (let index = 0; index < labels.length; index++) {
    out.literal(labels[index] as Literal);
    writeScore(out, scores[index] as Score);
  }
  out.char("}");
}

function writeScore(out: JsonWriter, score: Score): void {
  if (score.status !== "scored" || score.correct === null || score.metrics || score.turns || score.trace) {
    out.json(JSON.stringify(score));
    return;
  }
  out.literal(VALUE);
  out.number(score.value);
  if (score.correct !== undefined) out.literal(score.correct ? CORRECT : INCORRECT);
  if (score.answer !== undefined) {
    out.literal(ANSWER);
    out.string(score.answer);
  }
  if (score.explanation !== undefined) {
    out.literal(EXPLANATION);
    out.string(score.explanation);
  }
  out.char("}");
}
