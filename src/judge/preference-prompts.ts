// Makes the policy's prompts from a preference row.

import { conversationText, isMessage } from "../model/messages.js";
import { RecordError } from "../util/errors.js";
import { isObject, type Json, type JsonObject, kindOf } from "../util/json.js";
import { baselineMargin, type RunSetting, responseText } from "./preferences.js";
import { fill } from "./template.js";

export interface PromptOptions {
  runSetting: RunSetting;
  hardOnly?: boolean;
  baselineModelName?: string;
}

const ASK_FOR_SCORE = `<question>
{question}
</question>

<response>
{response}
</response>

How good is this response? Reply with a number from 0 to 100, inside <score></score>.`;

/** It shows neither response, or the rubric could simply name the one that was chosen. */
const ASK_FOR_RUBRIC = `<question>
{question}
</question>

Write a rubric by which a judge can tell better responses to this from worse. Put it inside <rubric></rubric>.`;

/** Two on the standard path, one on the others, and none for a pair that `hardOnly` leaves out. */
export function promptsFor(row: Json, position: number, options: PromptOptions): JsonObject[] {
  if (!isObject(row)) throw new RecordError(`expected a JSON object, found ${kindOf(row)}`);
  const { id = position, prompt, chosen, rejected, difficulty, pointwise_scores } = row;
  const isConversation = Array.isArray(prompt) && prompt.every(isMessage);
  if (typeof prompt !== "string" && !isConversation) throw mistyped("prompt");
  const responses = Object.entries({ chosen, rejected }).map(([side, response]) => {
    const text = responseText(response);
    if (text === undefined) throw mistyped(side);
    return { side, text };
  });
  if (options.hardOnly) {
    const margin = baselineMargin(pointwise_scores, options.baselineModelName);
    if (margin === undefined)
      throw new RecordError(`--hard-only needs scores in pointwise_scores["${options.baselineModelName}"]`);
    if (margin > 0) return [];
  }

  const question = conversationText(prompt);
  const asking = (content: string): Json => [{ role: "user", content }];
  if (options.runSetting !== "standard_rm_pointwise") {
    const metadata = { prompt, chosen, rejected, difficulty, pointwise_scores };
    return [{ id, prompt: asking(fill(ASK_FOR_RUBRIC, { question })), metadata }];
  }
  return responses.map(({ side, text }) => ({
    id: `${id}-${side}`,
    prompt: asking(fill(ASK_FOR_SCORE, { question, response: text })),
    reference: side === "chosen" ? 100 : 0,
    metadata: { difficulty, pointwise_scores },
  }));
}

function mistyped(field: string): RecordError {
  return new RecordError(`"${field}" must be text or chat messages`);
}
