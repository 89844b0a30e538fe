// What a right and a wrong answer to a prompt are, by the kind of its reference.

import type { Prompt } from "../generator/prompt.js";
import { answerInReference } from "../math/reference.js";
import { promptText } from "../model/messages.js";
import { meanTheSame } from "../report/audit/agreement.js";
import { targetOf } from "../rewards/answers/qa.js";
import { referenceTexts } from "../rewards/reading/reference.js";
import { type ExpectedCall, expectedCalls } from "../rewards/tools/expected.js";
import { unlessFails } from "../util/errors.js";
import { isObject, type Json, type JsonObject, jsonOrText, stringifyJson } from "../util/json.js";

export type Kind = "short" | "program" | "calls" | "open";

export interface Answers {
  kind: Kind;
  /** The likeliest first. There is none if the reference does not tell. */
  right: string[];
  /** The first is the honest wrong answer. A list of guesses also has the others. */
  wrong: string[];
}

/** The built-ins whose reference is not a short answer. */
const KINDS: [Kind, RegExp][] = [
  ["program", /^code$/],
  ["calls", /^tool-calls$/],
  ["open", /^(?:ifeval|json-schema|checklist|ranking|reward-model|r2e-gym|regex|field|unscored)$/],
];
const SHAPING = /^(?:\w+-format|overlong|\w+-length|repetition)$/;
const OPEN: Answers = {
  kind: "open",
  right: [],
  wrong: ["The harbour was quiet that morning, and few boats went out."],
};
const OPPOSITES: Record<string, string> = { yes: "no", no: "yes", true: "false", false: "true" };
const WRONG_NUMBERS = ["7919", "6421", "5303", "8887", "4040", "2566"];
const WRONG_WORDS = ["marmalade", "zinc", "tuxedo", "quiver", "fjords", "wobbly"];
const SOLUTION_FIELDS = ["solution", "solutions", "canonical_solution", "code", "input_completion"];
const MAX_SOLUTIONS = 3;

/** `uses` are the rewards of a rubric. The first that does more than shape decides. */
export function kindOfRubric(uses: string[]): Kind {
  const use = uses.find((name) => !isShaping(name));
  return use === undefined ? "open" : (KINDS.find(([, names]) => names.test(use))?.[0] ?? "short");
}

export function isShaping(use: string): boolean {
  return SHAPING.test(use);
}

export function answersTo(prompt: Prompt, kind: Kind): Answers {
  return { short: shortAnswers, program: programs, calls, open: () => OPEN }[kind](prompt);
}

/** Those that a reference accepts, as it has them. */
export function acceptedBy(prompt: Prompt): string[] {
  return unlessFails(() => referenceTexts(targetOf(prompt.reference), prompt)) ?? [];
}

function shortAnswers(prompt: Prompt): Answers {
  const accepted = acceptedBy(prompt);
  const [reference] = accepted;
  if (reference === undefined || (reference.startsWith('{"') && isObject(jsonOrText(reference)))) return OPEN;
  const answer = answerInReference(reference);
  // A list may hold the parts of one answer, and not several answers.
  const right = [...new Set([answer, reference, accepted.join(", ")])];
  const opposite = OPPOSITES[answer.toLowerCase()];
  if (opposite !== undefined) return { kind: "short", right, wrong: [opposite, opposite] };
  const letter = /^\(?([A-J])\)?$/.exec(answer)?.[1];
  if (letter !== undefined) return { kind: "short", right, wrong: [..."ABCD"].filter((other) => other !== letter) };
  // A reward that looks for the answer anywhere in the reply must not find it in these.
  const isUnrelated = (guess: string): boolean =>
    [answer, ...accepted].every((one) => !guess.includes(one.toLowerCase()) && !meanTheSame(guess, one));
  return {
    kind: "short",
    right,
    wrong: (/[\d\\]/.test(answer) ? WRONG_NUMBERS : WRONG_WORDS).filter(isUnrelated).slice(0, 3),
  };
}

/** Tests do not tell a program, but many data sets have solutions beside them. */
function programs({ fields, prompt, reference }: Prompt): Answers {
  const listed = (value: Json | undefined) =>
    [typeof value === "string" && value.startsWith('["') ? jsonOrText(value) : value].flat();
  const solutions = SOLUTION_FIELDS.flatMap((name) => (fields[name] === reference ? [] : listed(fields[name])))
    .filter((solution): solution is string => typeof solution === "string" && solution.trim() !== "")
    .slice(0, MAX_SOLUTIONS);
  // HumanEval's is only the body of the function that the prompt begins.
  const right = solutions.map((solution) =>
    fenced(/^[ \t]/.test(solution.replace(/^\n+/, "")) ? promptText(prompt) + solution : solution),
  );
  return { kind: "program", right, wrong: [fenced('print("marmalade")'), fenced("import sys\nsys.exit(0)")] };
}

function fenced(program: string): string {
  return program.includes("```")
    ? program
    : `\`\`\`${/^#include/m.test(program) ? "cpp" : "python"}\n${program}\n\`\`\``;
}

function calls(prompt: Prompt): Answers {
  const expected = unlessFails(() => expectedCalls(prompt.reference, prompt)) ?? [];
  if (expected.length === 0) return OPEN;
  const written = (name: string, given: Json): string =>
    `<tool_call>\n${stringifyJson({ name, arguments: given })}\n</tool_call>`;
  const right = expected.map((call) => written(call.name, argumentsOf(call))).join("\n");
  return { kind: "calls", right: [right], wrong: WRONG_WORDS.slice(0, 2).map((name) => written(name, {})) };
}

function argumentsOf({ arguments: given, hasChoices }: ExpectedCall): Json {
  return hasChoices ? firstChoices(given) : given;
}

/** An empty text among an argument's choices lets it be left out. */
function firstChoices(choices: JsonObject): JsonObject {
  const chosen = (value: Json = null): Json =>
    isObject(value) ? firstChoices(value) : Array.isArray(value) ? value.map(chosen) : value;
  return Object.fromEntries(
    Object.entries(choices).flatMap(([name, values]) => {
      const value = (Array.isArray(values) ? values : [values]).find((choice) => choice !== "");
      return value === undefined ? [] : [[name, chosen(value)]];
    }),
  );
}
