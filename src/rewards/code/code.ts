import * as z from "zod";
import { limitsOf, sandboxOptions, sandboxSettings } from "../../sandbox/settings.js";
import { oneOf } from "../../util/validation.js";
import { defineReward } from "../define.js";
import { noAnswer, reasoningTags, transcriptFor, UNCLOSED } from "../reading/reasoning.js";
import { fencedBlocks, lastBlock } from "./fences.js";
import type { Language } from "./language.js";
import { python } from "./python.js";
import { readTests } from "./tests.js";

const LANGUAGES = { python } satisfies Record<string, Language>;
/** As in CommonMark. A fence in a docstring is indented further. */
const FENCE_SLACK = 3;

const options = z.object({
  language: oneOf("language", ["python"]).default("python").describe("The program's and the tests'."),
  partial: z.boolean().default(false).describe("Gives the share of the tests that passed, and runs every one."),
  tolerance: z.number().min(0).default(0).describe("How far a printed or returned fraction may be off."),
  ...sandboxOptions({ cpu_time: "5s", wall_time: "5s", memory: "1GiB", processes: 64, file_size: "64MiB" }),
  lazy: z.boolean().default(false).describe("Does not try the sandbox at start-up. Without one, each score fails."),
  reasoning_tags: reasoningTags,
});

export const code = defineReward({
  name: "code",
  description: "Runs the last fenced program against the reference's tests, in a sandbox.",
  options,
  sandbox: (given) => ({ settings: sandboxSettings(given), needs: [], lazy: given.lazy }),
  async score(_completion, reference, rollout, given) {
    const tests = readTests(reference, rollout);
    const language = LANGUAGES[given.language];
    const transcript = transcriptFor(rollout, given);
    if (transcript.unclosed) return noAnswer(`no code: ${UNCLOSED}`);
    const program = lastBlock(
      transcript.spoken.flatMap((text) => fencedBlocks(text, FENCE_SLACK)),
      language.fences,
    );
    if (program === undefined) return noAnswer(`no code: there is no fenced ${given.language} block`);
    if (transcript.isDraft(transcript.reply)) return noAnswer("no code: it is a draft in working that breaks off");

    const { total, passed, failure } = await language.test(program, tests, {
      sandbox: sandboxSettings(given),
      limits: limitsOf(given),
      tolerance: given.tolerance,
      keepGoing: given.partial,
    });
    const correct = passed === total;
    return {
      value: given.partial ? passed / total : Number(correct),
      correct,
      explanation: failure ?? `passed: ${total === 1 ? "the test" : `all ${total} tests`}`,
      trace: () => ({ program }),
      metrics: given.partial ? { tests: total, passed } : undefined,
    };
  },
});
