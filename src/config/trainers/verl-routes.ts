// What verl and siiRL score each `data_source` with. examples/verl.yaml is generated from this.
import type { JsonObject } from "../../util/json.js";

/** verl's reward functions read the reasoning too. */
const ANYWHERE = { reasoning_tags: [] };

const ROUTES: [tasks: string[], rubric: JsonObject][] = [
  [["openai/gsm8k"], { accuracy: { use: "verl-gsm8k" } }],
  [
    [
      "lighteval/MATH",
      "DigitalLearningGmbH/MATH-lighteval",
      "HuggingFaceH4/MATH-500",
      "agentica-org/DeepScaleR-Preview-Dataset",
      "AIME{2024,2025,24,25}",
    ],
    { accuracy: { use: "verl-math" } },
  ],
  [["math_dapo", "math", "math_dapo_reasoning", "aime*"], { accuracy: { use: "verl-dapo" } }],
  [
    ["numina_{aops_forum,synthetic_math,amc_aime,synthetic_amc,cn_k12,olympiads}"],
    { accuracy: { use: "math", options: ANYWHERE } },
  ],
  // A run with no such source must not need a sandbox.
  [
    ["codecontests", "apps", "codeforces", "taco"],
    { accuracy: { use: "code", options: { partial: true, lazy: true } } },
  ],
  [
    ["hiyouga/geometry3k"],
    {
      accuracy: { use: "math", weight: 0.9, options: { require: "boxed", ...ANYWHERE } },
      format: { use: "regex", weight: 0.1, options: { pattern: String.raw`(?s)^<think>.*</think>.*\\boxed\{.*\}` } },
    },
  ],
  [
    ["searchR1_{nq,triviaqa,popqa,hotpotqa,2wikimultihopqa,musique,bamboogle}"],
    { accuracy: { use: "qa", options: ANYWHERE } },
  ],
  [
    ["mm_eureka"],
    {
      accuracy: { use: "math", weight: 0.9 },
      format: { use: "xml-format", weight: 0.05, options: { allow_text: true } },
    },
  ],
];

/** Task → rubric, each with the `extra` terms. They share nothing, so that `--set` changes one alone. */
export function verlRubrics(extra: JsonObject = {}): JsonObject {
  return Object.fromEntries(
    ROUTES.flatMap(([tasks, rubric]) => tasks.map((task) => [task, structuredClone({ ...rubric, ...extra })])),
  );
}
