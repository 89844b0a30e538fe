import * as z from "zod";
import { promptText } from "../../model/messages.js";
import { RewardError } from "../../model/reward-error.js";
import { limitsOf, sandboxOptions, sandboxSettings } from "../../sandbox/settings.js";
import { duration } from "../../util/quantities.js";
import { oneOf } from "../../util/validation.js";
import { defineReward } from "../define.js";
import { noAnswer, reasoningTags, transcriptFor, UNCLOSED } from "../reading/reasoning.js";
import { verifyChecker } from "./checker.js";
import { FENCE_SLACK, fencedBlocks } from "./fences.js";
import type { Conditions } from "./language.js";
import { LANGUAGES, programIn } from "./program.js";
import type { Problem } from "./tests.js";
import { readProblem } from "./tests.js";

const options = z.object({
  language: oneOf("language", ["auto", "python", "cpp"])
    .default("auto")
    .describe("With auto, the one that the problem names, or else the one that the reply's fence names."),
  partial: z.boolean().default(false).describe("Gives the share of the tests that passed, and runs every one."),
  tolerance: z.number().min(0).default(1e-6).describe("How far a printed or returned fraction may be off."),
  ...sandboxOptions({ cpu_time: "5s", wall_time: "5s", memory: "1GiB", processes: 64, file_size: "64MiB" }),
  own_limits: z.boolean().default(true).describe("A problem's own limits take the place of cpu_time and memory."),
  time_factor: z.number().positive().default(1).describe("Multiplies a problem's own time limit."),
  tool_time: duration.prefault("20s").describe("The CPU time for compiling, and for each run of a checker."),
  lazy: z.boolean().default(false).describe("Does not try the sandbox at start-up. Without one, each score fails."),
  reasoning_tags: reasoningTags,
});
type Options = z.output<typeof options>;

const TOOL_LIMITS = { memory: 2 ** 31, processes: 64, file: 2 ** 28 };

export const code = defineReward({
  name: "code",
  description: "Runs the reply's fenced program against the reference's tests, in a sandbox.",
  options,
  sandbox: (given) => ({
    settings: sandboxSettings(given),
    needs: given.language === "auto" ? [] : LANGUAGES[given.language].needs,
    lazy: given.lazy,
  }),
  async score(_completion, reference, rollout, given) {
    const problem = readProblem(reference, rollout);
    const { tests } = problem;
    const names = languagesFor(problem, given);
    const conditions = conditionsFor(problem, given);
    // First, so that a faulty checker leaves all of a problem's rollouts unscored, whatever they say.
    if ("cases" in tests) await verifyChecker(tests, conditions);
    const transcript = transcriptFor(rollout, given);
    if (transcript.unclosed) return noAnswer(`no code: ${UNCLOSED}`);
    const blocks = transcript.spoken.flatMap((text) => fencedBlocks(text, FENCE_SLACK));
    const languages = names.map((name) => LANGUAGES[name]);
    const [language, program] = programIn(blocks, languages, tests, promptText(rollout.prompt)) ?? [];
    if (!language || !program) return noAnswer(`no code: there is no fenced ${names.join(" or ")} block`);
    if (transcript.isDraft(transcript.reply)) return noAnswer("no code: it is a draft in working that breaks off");

    const { total, passed, failure } = await language.test(program, tests, conditions);
    const correct = passed === total;
    return {
      value: given.partial ? passed / total : Number(correct),
      correct,
      explanation: failure ?? `passed: ${total === 1 ? "the test" : `all ${total} tests`}`,
      trace: () => ({
        ...(program.context.length > 0 && { before: program.context.join("\n") }),
        program: program.source,
      }),
      metrics: given.partial ? { tests: total, passed } : undefined,
    };
  },
});

function languagesFor({ tests, language: stated }: Problem, { language }: Options): (keyof typeof LANGUAGES)[] {
  const all = Object.keys(LANGUAGES) as (keyof typeof LANGUAGES)[];
  const named = all.filter((name) =>
    language === "auto" ? LANGUAGES[name].fences.includes(stated ?? "") : name === language,
  );
  const able = (named.length > 0 ? named : all).filter((name) => "cases" in tests || LANGUAGES[name].isCallable);
  if (able.length === 0) throw new RewardError("bad_reference", `tests for ${named} must give it standard input`);
  return able;
}

function conditionsFor({ seconds, bytes }: Problem, given: Options): Conditions {
  const limits = limitsOf(given);
  const own = { cpu: seconds === undefined ? limits.cpu : seconds * given.time_factor, memory: bytes ?? limits.memory };
  return {
    sandbox: sandboxSettings(given),
    limits: given.own_limits ? { ...limits, ...own } : limits,
    toolLimits: { ...limits, ...TOOL_LIMITS, cpu: given.tool_time / 1000, idle: given.tool_time / 1000 },
    tolerance: given.tolerance,
    keepGoing: given.partial,
  };
}
