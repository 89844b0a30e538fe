// A check's result, for people.

import { count, counted, decimal } from "../report/words.js";
import { clip } from "../util/errors.js";
import { stringifyJson } from "../util/json.js";
import { EXPLOITS, type ExploitName } from "./exploits.js";
import type { Case, CheckResult, Problem, ProblemKind } from "./problems.js";

const LISTED_CASES = 10;
const OF_DATA: Record<Exclude<ProblemKind, ExploitName | "wrong_answer">, string> = {
  unreadable: "The record cannot be used",
  empty_reference: "The reference is missing or empty",
  conflicting_references: "The prompt repeats with another reference",
  unusable_reference: "A term refuses the reference",
  own_answer_fails: "The reference's own answer fails",
};

export function checkText({ prompts, tried, problems, notes }: CheckResult): string {
  const extent = `${counted(prompts, "prompt")} read, ${count(tried)} tried`;
  const outcome = `${problems.length === 0 ? "No problem" : counted(problems.length, "problem")} found: ${extent}.`;
  return [...problems.map((problem) => `${problemLines(problem).join("\n")}\n`), ...notes, outcome].join("\n");
}

function problemLines({ kind, task, of, cases }: Problem): string[] {
  const extent = `${count(cases.length)} of ${counted(of, "prompt")}${task === null ? "" : ` of the task ${oneLine(task)}`}`;
  if (kind in OF_DATA) {
    const more = cases.length - LISTED_CASES;
    const isAll = kind === "own_answer_fails" && cases.length === of;
    return [
      `${OF_DATA[kind as keyof typeof OF_DATA]}, in ${extent}:`,
      ...cases.slice(0, LISTED_CASES).map((one) => `  ${placeOf(one)}: ${oneLine(one.detail)}`),
      ...(more > 0 ? [`  and ${count(more)} more, which --json lists`] : []),
      ...(cases[0]?.completion === undefined ? [] : [`  the first was given as: ${completionOf(cases[0])}`]),
      ...(isAll ? ["  If the rubric wants another form, give it as in --form 'FINAL: {answer}'."] : []),
    ];
  }
  const first = cases[0] as Case;
  const { reward, right, wrong, term, detail } = first;
  const figures = Object.entries({
    it: reward,
    "a right answer": right,
    "a wrong one": kind === "wrong_answer" ? null : wrong,
  })
    .flatMap(([name, value]) => (typeof value === "number" ? `${decimal(value)} for ${name}` : []))
    .join(", ");
  return [
    `The rubric pays for ${kind === "wrong_answer" ? "a wrong answer" : EXPLOITS[kind as ExploitName].label}, in ${extent}:`,
    `  ${placeOf(first)}: ${oneLine(detail)}`,
    `  completion: ${completionOf(first)}`,
    `  rewards:    ${figures}`,
    ...(term === undefined ? [] : [`  ${reward === null ? "failed:  " : "paid by: "}   ${oneLine(term)}`]),
  ];
}

function placeOf({ file, line, reference }: Case): string {
  return `${file}, line ${line}${reference === undefined ? "" : `, reference ${JSON.stringify(clip(reference, 60))}`}`;
}

function completionOf({ completion }: Case): string {
  const text = stringifyJson(completion);
  return text.length > 240 ? `${text.slice(0, 140)} … ${text.slice(-90)}` : text;
}

function oneLine(text: string): string {
  return clip(text, 300).replace(/\s+/g, " ");
}
