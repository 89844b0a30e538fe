import * as z from "zod";
import { askEndpoint } from "../../judge/ask.js";
import { checkJudge, endpointOptions, type JudgeSettings, judgeSettings, NO_KEY } from "../../judge/settings.js";
import { contentText } from "../../model/messages.js";
import { RewardError } from "../../model/reward-error.js";
import type { Message, Rollout } from "../../model/rollout.js";
import { escapeTokens } from "../../transcript/tokens.js";
import { clip } from "../../util/errors.js";
import { type JsonObject, parseJson, stringifyJson, valueAt } from "../../util/json.js";
import { inParts } from "../../util/lists.js";
import { oneOf } from "../../util/validation.js";
import { defineReward, type RewardDetails } from "../define.js";
import { reasoningTags, transcriptFor } from "../reading/reasoning.js";
import { type ChatTemplate, cachedCopyOf, chatTemplateIn, hasTokenizer } from "./chat-template.js";

/** The routes that give raw scores, from /v1. SGLang's /v1/classify applies a softmax, which makes one output always 1. */
const SERVERS = {
  vllm: { route: "../classify", key: "probs", body: { use_activation: false } },
  sglang: { route: "embeddings", key: "embedding", body: {} },
};

const TOO_LONG = "the completion does not fit the reward model's context, so it has the score of an empty one";

const shape = z.object({
  ...endpointOptions,
  base_url: z.string().optional().describe("The server. Else REWARD_MODEL_BASE_URL."),
  model: z.string().min(1).describe("Its name on the server."),
  api_key: z.string().optional().describe(`Else REWARD_MODEL_API_KEY, else ${NO_KEY}.`),
  server: oneOf("server", ["vllm", "sglang"]).default("vllm").describe("Whose protocol it speaks."),
  tokenizer: z
    .string()
    .min(1)
    .optional()
    .describe(
      "A folder with the model's tokenizer_config.json, for its chat template. Else the model, if that is one.",
    ),
  per_request: z.int().min(1).default(32).describe("How many texts a request may hold."),
  output: z.int().default(-1).describe("Which of the model's outputs is the score. -1 is the last."),
  reasoning_tags: reasoningTags,
});
type Options = z.output<typeof shape>;

export const rewardModel = defineReward({
  name: "reward-model",
  description: "The raw score of a reward model that vLLM or SGLang serves.",
  scope: "batch",
  options: shape.superRefine((options, context) =>
    checkJudge(() => {
      templateIn(folderOf(options));
      return settingsOf(options);
    }, context),
  ),
  judge: settingsOf,
  score(_completions, _references, rollouts, options) {
    const folder = folderOf(options);
    const template = templateIn(folder);
    // vLLM applies the template itself, but then takes one conversation a request.
    const isOneByOne = options.server === "vllm" && folder === undefined;
    if (folder === undefined && !isOneByOne) warnOfPlainText();
    const added = template !== undefined && options.server === "vllm" ? { add_special_tokens: false } : {};
    const ask = (conversations: Message[][]) => {
      if (isOneByOne) return scoresOf({ messages: conversations[0] }, 1, options);
      const input = conversations.map((messages) => textOf(messages, template, options));
      return scoresOf({ input, ...added }, input.length, options);
    };
    const alone = async (rollout: Rollout): Promise<RewardDetails> => {
      const [value] = (await ask([conversationOf(rollout, options)])) ?? [];
      if (value !== undefined) return { value, shaping: true };
      // A raw score has no lowest value, and an unscored rollout would beat a bad one.
      const [empty] = (await ask([conversationOf(rollout, options, [])])) ?? [];
      if (empty !== undefined) return { value: empty, shaping: true, explanation: TOO_LONG };
      throw new RewardError("invalid", "the reward model's context overflows even without the completion");
    };
    if (isOneByOne) return rollouts.map(alone);
    return inParts(rollouts, options.per_request).flatMap((part) => {
      // One text that the server refuses must not cost the others.
      const together = ask(part.map((rollout) => conversationOf(rollout, options))).catch((error) =>
        error.code === "invalid" ? undefined : Promise.reject(error),
      );
      return part.map(async (rollout, at) => {
        const value = (await together)?.[at];
        return value === undefined ? alone(rollout) : { value, shaping: true };
      });
    });
  },
});

/** Neither the address nor the key of a judge stands in for its own. */
function settingsOf(options: Options): JudgeSettings {
  const { REWARD_MODEL_BASE_URL, REWARD_MODEL_API_KEY } = process.env;
  const given = options.base_url || REWARD_MODEL_BASE_URL;
  if (!given) throw new Error("the reward model has no address: set its base_url option or REWARD_MODEL_BASE_URL");
  const base_url = given.replace(/(?:\/v1)?\/*(\?.*)?$/, "/v1$1");
  return judgeSettings({ ...options, base_url, api_key: options.api_key || REWARD_MODEL_API_KEY || NO_KEY });
}

/** vLLM can apply the template that it was started with, so only SGLang needs one to be looked for. */
function folderOf({ tokenizer, model, server }: Options): string | undefined {
  return tokenizer ?? (server === "sglang" ? [model, cachedCopyOf(model)] : [model]).find(hasTokenizer);
}

function templateIn(folder: string | undefined): ChatTemplate | undefined {
  return folder === undefined ? undefined : chatTemplateIn(folder);
}

function conversationOf(
  rollout: Rollout,
  options: Options,
  own = transcriptFor(rollout, options).realTurns,
): Message[] {
  const { prompt = [] } = rollout;
  const asked = typeof prompt === "string" ? [{ role: "user", content: prompt }] : prompt;
  const turns = own.map(({ role, text, tool_calls }) => ({
    role,
    content: escapeTokens([text, ...tool_calls.map(stringifyJson)].filter(Boolean).join("\n")),
  }));
  return [
    ...asked.map(({ role = "assistant", content }) => ({ role, content: contentText(content) })),
    ...(turns.length > 0 ? turns : [{ role: "assistant", content: "" }]),
  ];
}

/** SGLang adds a start token of its own. */
function textOf(messages: Message[], template: ChatTemplate | undefined, { server }: Options): string {
  if (template === undefined) return messages.map(({ content }) => content).join("\n\n");
  const text = template.render(messages);
  return server === "sglang" && text.startsWith(template.startToken) ? text.slice(template.startToken.length) : text;
}

/** Gives nothing if the input does not fit the model. */
async function scoresOf(input: JsonObject, count: number, options: Options): Promise<number[] | undefined> {
  const { route, key, body } = SERVERS[options.server];
  const reply = await askEndpoint({ settings: settingsOf(options), route, body: { ...input, ...body } });
  if (reply === undefined) return undefined;
  const items = [parseJson(reply)].flat();
  const byIndex = new Map(items.map((item, at) => [valueAt(item, ["index"]) ?? at, [valueAt(item, [key])].flat()]));
  const scores = items.map((_, at) => byIndex.get(at)?.at(options.output)).filter((score) => typeof score === "number");
  if (items.length === count && scores.length === count) return scores;
  throw new RewardError(
    "bad_result",
    `the reply does not have "${key}" for each of ${count} texts: ${clip(reply, 200)}`,
  );
}

let hasWarned = false;

function warnOfPlainText(): void {
  if (!hasWarned) console.warn("reward-model: SGLang applies no chat template, so set tokenizer if the model has one");
  hasWarned = true;
}
