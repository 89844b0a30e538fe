import * as z from "zod";
import type { Rollout } from "../../model/rollout.js";
import { transcriptOf } from "../../transcript/rollout.js";
import { isObject, type Json, type JsonObject } from "../../util/json.js";
import { normalisedAnswer } from "../answers/short-answer.js";
import { defineReward } from "../define.js";
import { asText } from "../reading/answers.js";
import { referenceTexts } from "../reading/reference.js";

export const bcp = defineReward({
  name: "bcp",
  description: "Outcome plus process reward over an agent's search, open_page and finish calls.",
  options: z.object({
    outcome: z.number().default(1).describe("The value of a right answer in the last finish call."),
    finish: z.number().default(0.2).describe("The value of calling finish."),
    search: z.number().default(0.2).describe("The value of searching without repeating a query."),
    open_page: z.number().default(0.1).describe("The value of opening a page."),
    substring: z
      .boolean()
      .default(false)
      .describe('Accept an answer that contains the reference or is part of it, as LoongSage does. "e" often is.'),
  }),
  score(_completion, reference, rollout, options) {
    const expected = isObject(reference) ? (reference.ground_truth ?? reference) : reference;
    const targets = referenceTexts(expected, rollout).map(normalisedAnswer);
    const calls = toolCalls(rollout);
    const argumentsOf = (tool: string) => calls.filter(({ name }) => name === tool).map(({ input }) => input);

    const finish = argumentsOf("finish").at(-1);
    const queries = argumentsOf("search").flatMap(({ query_list }) => [query_list].flat().filter(isQuery));
    const processValue =
      (finish === undefined ? 0 : options.finish) +
      (queries.length > 0 && new Set(queries).size === queries.length ? options.search : 0) +
      (argumentsOf("open_page").length > 0 ? options.open_page : 0);

    const answer = typeof finish?.answer === "object" ? "" : String(finish?.answer ?? "").trim();
    const given = normalisedAnswer(answer);
    const overlaps = (target: string): boolean => given.includes(target) || target.includes(given);
    const correct = given !== "" && (options.substring ? targets.some(overlaps) : targets.includes(given));
    const outcome = correct ? options.outcome : 0;
    const details = { value: outcome + processValue, correct, metrics: { outcome, process: processValue } };
    if (answer !== "") return { ...details, answer, trace: asText(given, targets.join(" | "), "normalised text") };
    return {
      ...details,
      explanation: calls.length === 0 ? "no tool is called" : "no answer was given to finish",
    };
  },
});

function isQuery(query: Json | undefined): boolean {
  return typeof query === "string" && query.trim() !== "";
}

/** Arguments that cannot be read count as none. */
function toolCalls(rollout: Rollout): { name: string; input: JsonObject }[] {
  const calls = transcriptOf(rollout).realTurns.flatMap(({ tool_calls }) => tool_calls);
  return calls.map(({ name, arguments: input }) => ({ name, input: isObject(input) ? input : {} }));
}
