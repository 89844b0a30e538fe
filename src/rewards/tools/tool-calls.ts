import * as z from "zod";
import { RewardError } from "../../model/reward-error.js";
import type { ToolCall } from "../../model/rollout.js";
import { toolsIn } from "../../records/tools.js";
import { transcriptOf } from "../../transcript/rollout.js";
import { clip, messageOf } from "../../util/errors.js";
import { isObject, type Json, valueAt } from "../../util/json.js";
import { oneOf } from "../../util/validation.js";
import { defineReward } from "../define.js";
import { differenceIn } from "./arguments.js";
import { type ExpectedCall, expectedCalls } from "./expected.js";

type Difference = (call: ToolCall, expected: ExpectedCall) => string | undefined;

export const toolCalls = defineReward({
  name: "tool-calls",
  description: "The model's tool calls against the reference's, in any order. The record's tools give the types.",
  options: z.object({
    mode: oneOf("mode", ["all", "f1"])
      .default("all")
      .describe("all pays only for exactly the expected calls, and f1 gives partial credit."),
    text: oneOf("text", ["exact", "loose"])
      .optional()
      .describe("loose ignores case, spaces and some punctuation. It is the default only for BFCL's references."),
  }),
  score(_completion, reference, rollout, { mode, text }) {
    const expected = expectedCalls(reference, rollout);
    const { realTurns, reply } = transcriptOf(rollout);
    const turns = realTurns.filter(({ role }) => role === "assistant");
    const calls = turns.flatMap(({ tool_calls }) => tool_calls);
    const schemas = schemasIn(rollout.fields.tools ?? rollout.fields.function ?? rollout.metadata?.tools);
    const difference: Difference = ({ name, arguments: given }, wanted) => {
      // Where an API allows no dots in names, the tools that the model saw have underscores.
      const isRespelt = schemas.has(name) && !schemas.has(wanted.name) && name === wanted.name.replaceAll(".", "_");
      if ((name !== wanted.name && !isRespelt) || !isObject(given)) return "it is another call";
      return differenceIn(given, wanted, schemas.get(name), text === undefined ? wanted.hasChoices : text === "loose");
    };
    const pairs = pairUp(calls, expected, difference);
    const isSilent = calls.length === 0 && reply.trim() === "";
    const correct = pairs.size === expected.length && pairs.size === calls.length && !isSilent;
    const f1 = correct ? 1 : (2 * pairs.size) / Math.max(expected.length + calls.length, 1);
    return {
      value: mode === "f1" ? f1 : Number(correct),
      correct,
      explanation: correct ? undefined : firstDifference(calls, expected, pairs, difference),
      metrics: { calls: calls.length, malformed_calls: calls.filter(isMalformed).length, turns: turns.length },
    };
  },
});

function schemasIn(field: Json | undefined): Map<Json | undefined, Json | undefined> {
  try {
    const part = (tool: Json, name: string): Json | undefined => valueAt(tool, ["function", name]);
    return new Map(toolsIn(field)?.map((tool) => [part(tool, "name"), part(tool, "parameters")]));
  } catch (error) {
    throw new RewardError("bad_reference", messageOf(error));
  }
}

function isMalformed({ name, arguments: given }: ToolCall): boolean {
  return name === "" || !isObject(given);
}

/** A largest matching, from calls to what they meet. Taking the first that fits could use up a call that another needs. */
function pairUp(calls: ToolCall[], expected: ExpectedCall[], difference: Difference): Map<number, number> {
  const fitting = expected.map((wanted) =>
    calls.flatMap((call, index) => (difference(call, wanted) === undefined ? [index] : [])),
  );
  const pairs = new Map<number, number>();
  const place = (at: number, tried: Set<number>): boolean => {
    const options = fitting[at] as number[];
    const isFreed = (index: number): boolean =>
      !tried.has(index) && place(pairs.get(index) as number, tried.add(index));
    const chosen = options.find((index) => !pairs.has(index)) ?? options.find(isFreed);
    if (chosen !== undefined) pairs.set(chosen, at);
    return chosen !== undefined;
  };
  for (const at of expected.keys()) place(at, new Set());
  return pairs;
}

function firstDifference(
  calls: ToolCall[],
  expected: ExpectedCall[],
  pairs: Map<number, number>,
  difference: Difference,
): string {
  const met = new Set(pairs.values());
  const missed = expected.find((_, at) => !met.has(at));
  const extras = calls.filter((_, index) => !pairs.has(index));
  const nearest = extras.find((call) => call.name === missed?.name && !isMalformed(call));
  if (missed !== undefined && nearest !== undefined) return `${missed.name}: ${difference(nearest, missed)}`;
  const [malformed, extra] = [extras.find(isMalformed), extras[0] && clip(extras[0].name, 100)];
  if (malformed !== undefined) return `call ${calls.indexOf(malformed) + 1} is malformed`;
  if (missed !== undefined) return `${missed.name} was not called${extra ? `, and ${extra} was` : ""}`;
  return extra ? `a call of ${extra} was not expected` : "there is neither a call nor a message";
}
