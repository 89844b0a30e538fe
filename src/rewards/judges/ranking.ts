import * as z from "zod";
import { checkJudge, endpointOptions, judgeSettings } from "../../judge/settings.js";
import { conversationText } from "../../model/messages.js";
import { hashValue } from "../../util/hash.js";
import { isAbsent, stringifyJson } from "../../util/json.js";
import { groupBy, sumOf } from "../../util/lists.js";
import { oneOf } from "../../util/validation.js";
import { defineReward } from "../define.js";
import { reasoningTags, transcriptFor } from "../reading/reasoning.js";
import { compare, type Rating, type Shown } from "./comparison.js";
import { checkRestFits, shownOf, TOO_LONG } from "./shown.js";

/** Each gives nothing if a request overflows the judge's context. */
type Ask = (attempts: Shown[]) => Promise<Rating[] | undefined>;
type Method = (attempts: Shown[], ask: Ask) => Promise<Rating[] | undefined>;

const STANDARDS =
  "An attempt that reaches the goal is far better than one that does not, and progress earns some credit. Of two that reach it, prefer the more efficient. Let the gap between scores follow the gap in quality.";
/** How far a member that cannot be judged stays below every one that was. */
const MARGIN = 0.1;

const listwise: Method = (attempts, ask) => ask(attempts);

/** Each meets its two neighbours, in both places. */
const pairwise: Method = async (attempts, ask) => {
  if (attempts.length === 1) return ask(attempts);
  const pairs = attempts.map((_, at) => [at, (at + 1) % attempts.length]);
  const calls = [...pairs, ...pairs.map((pair) => pair.toReversed())];
  const replies = await Promise.all(calls.map((pair) => ask(pair.map((at) => attempts[at] as Shown))));
  if (replies.includes(undefined)) return undefined;
  const seats = calls.flatMap((pair, call) => pair.map((at, seat) => ({ at, ...(replies[call]?.[seat] as Rating) })));
  const byAttempt = groupBy(seats, ({ at }) => at);
  return attempts.map((_, at) => {
    const own = byAttempt.get(at) ?? [];
    return { score: sumOf(own, ({ score }) => score) / own.length, explanation: own[0]?.explanation ?? "" };
  });
};

const METHODS = { listwise, pairwise };

export const ranking = defineReward({
  name: "ranking",
  description: "A judge's score from 0 to 1 for each member of a group, in comparison with the others.",
  scope: "group",
  options: z
    .object({
      ...endpointOptions,
      mode: oneOf("mode", ["listwise", "pairwise"])
        .default("listwise")
        .describe("listwise is one call for the group, and pairwise two for each member."),
      standards: z.string().min(1).default(STANDARDS).describe("What the judge is to value."),
      reasoning_tags: reasoningTags,
    })
    .superRefine((given, context) => checkJudge(() => judgeSettings(given), context)),
  judge: (given) => judgeSettings(given),
  async score(_completions, references, rollouts, options) {
    const members = rollouts.map((rollout, at) => {
      const found = shownOf(transcriptFor(rollout, options));
      const shown = "shown" in found ? withoutReasoning(found.shown) : undefined;
      return {
        at,
        shown,
        why: "why" in found ? found.why : `${TOO_LONG}, or the judge refused it`,
        hash: hashValue(shown ?? null),
      };
    });
    // By a hash of their content, so that neither a place in the input nor a choice of first word can help.
    const sorted = members.filter(({ shown }) => shown !== undefined).sort((a, b) => (a.hash < b.hash ? -1 : 1));
    const distinct = [...new Map(sorted.map((member) => [member.hash, member])).values()];
    const first = distinct[0]?.at ?? 0;
    const given = references[first];
    const reference =
      isAbsent(given) || given === "" ? undefined : typeof given === "string" ? given : stringifyJson(given);
    const context = { question: conversationText(rollouts[first]?.prompt), standards: options.standards, reference };
    const attempts = distinct.map(({ shown }) => shown as Shown);
    const ratings =
      attempts.length === 0
        ? []
        : await rated(attempts, METHODS[options.mode], (some) => compare(some, context, options));

    const byHash = new Map(distinct.map(({ hash }, at) => [hash, ratings[at]]));
    const last = ratings.reduce((least, rating) => Math.min(least, (rating?.score ?? 1) - MARGIN), 0);
    return members.map(({ hash, why }) => {
      const { score = last, explanation = why } = byHash.get(hash) ?? {};
      return { value: score, explanation, shaping: true };
    });
  },
});

/** One that overflows or is refused by itself has no rating. The rest are compared in the largest requests that fit. */
async function rated(attempts: Shown[], method: Method, strictly: Ask): Promise<(Rating | undefined)[]> {
  const ask: Ask = (some) =>
    strictly(some).catch((error) => (error.code === "invalid" ? undefined : Promise.reject(error)));
  const whole = await method(attempts, ask);
  if (whole !== undefined) return whole;
  const alone = await Promise.all(attempts.map(async (attempt) => (await ask([attempt]))?.[0]));
  const fitting = attempts.filter((_, at) => alone[at] !== undefined);
  // This fails if the judge refuses everything.
  if (fitting.length === 0) return checkRestFits(Promise.resolve(await strictly([""]))).then(() => alone);
  const rest = (await method(fitting, ask)) ?? (await pairwise(fitting, ask));
  return rest === undefined ? alone : alone.map((rating) => rating && rest.shift());
}

/** The judge does not see it, so it must not keep two members from being identical. */
function withoutReasoning(shown: Shown): Shown {
  return typeof shown === "string" ? shown : shown.map((turn) => ({ ...turn, reasoning: "" }));
}
