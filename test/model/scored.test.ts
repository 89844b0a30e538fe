import fc from "fast-check";
import { expect, test } from "vitest";
import { FINISH_REASONS } from "../../src/model/finish-reason.js";
import { writeRow } from "../../src/model/row.js";
import { scoreLabels } from "../../src/model/score-json.js";
import { ScoredRollout } from "../../src/model/scored.js";
import { Rubric } from "../../src/rewards/rubric.js";
import { JsonWriter } from "../../src/util/json-writer.js";
import { Progress } from "../../src/workers/threads/progress.js";

const NAMES = ["first", "second"];
const FORMAT = { rubric: new Rubric(NAMES.map((name) => ({ name, weight: 1 }))), labels: scoreLabels(NAMES) };

const text = fc.oneof(fc.string({ unit: "grapheme", size: "+1" }), fc.constant('a\n","group":"\\'));
const score = fc.oneof(
  fc.record({ status: fc.constant("scored"), value: fc.integer(), correct: fc.boolean(), answer: text }),
  fc.record({ status: fc.constant("failed"), code: fc.constant("threw"), message: text }),
);
const traits = fc.record({
  estimatorInput: fc.integer(),
  finishReason: fc.constantFrom(...FINISH_REASONS),
  tokens: fc.nat(),
});
const given = fc.record({ id: text, note: text, scores: fc.tuple(score, score), traits });

function rowOf(rollout) {
  const out = new JsonWriter();
  writeRow(out, rollout);
  return JSON.parse(out.take().toString());
}

test("a row is the same whether it was whole at once, or crossed threads, was stored and was completed later", () => {
  const property = fc.property(fc.array(given, { minLength: 1, maxLength: 4 }), (all) => {
    const worker = new Progress();
    const naming = ({ id, note }) => ({ id, key: '"group":"g"', kept: `,"note":${JSON.stringify(note)}` });
    for (const one of all) {
      expect(worker.write(ScoredRollout.partial(worker.rows, naming(one), one.traits, [null, null], "[1]"))).toBe(true);
    }
    const crossed = new Progress(worker.memory).read();
    for (const [at, one] of all.entries()) {
      const { id, note, scores, traits } = one;
      const further = crossed[at].withOwnBytes().withScores(new JsonWriter(), [scores[0], null]);
      const restored = ScoredRollout.fromStored(JSON.parse(JSON.stringify(further.toStored())));
      expect([restored.scoresSoFar(), restored.tailSize, restored.traits]).toEqual([[scores[0], null], 3, traits]);
      const row = rowOf(restored.completed(new JsonWriter(), scores, FORMAT));
      expect(row).toMatchObject({ id, group: "g", note, scores: { first: scores[0], second: scores[1] } });
      expect(row).toEqual(rowOf(ScoredRollout.whole(new JsonWriter(), naming(one), traits, scores, FORMAT)));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});
