// Runs `rollscore check`, from the first signal handler to the exit status.

import { isatty } from "node:tty";
import * as z from "zod";
import { DataSet } from "../../../check/data-set.js";
import { ANSWER } from "../../../check/forms.js";
import type { CheckResult } from "../../../check/problems.js";
import { TaskCheck } from "../../../check/task-check.js";
import { forTrials, scoreTrials } from "../../../check/trials.js";
import { checkText } from "../../../check/words.js";
import { PromptReader } from "../../../generator/prompt.js";
import { resolveInputs } from "../../../io/read/inputs.js";
import { plainRecords } from "../../../io/read/plain-records.js";
import type { TermSpec } from "../../../model/plan.js";
import { Engine } from "../../../pipeline/engine.js";
import { readOptions, referencesOf, supportingFiles } from "../../../pipeline/input.js";
import { count, counted } from "../../../report/words.js";
import { printable } from "../../../telemetry/log.js";
import { DEFAULT_RUN } from "../../../telemetry/monitor.js";
import { ConfigError } from "../../../util/errors.js";
import { sumOf } from "../../../util/lists.js";
import { validate } from "../../../util/validation.js";
import { Exit } from "../../exit.js";
import { pipelineSettings } from "../../pipeline-flags.js";
import { stopOnSignals } from "../../signals.js";
import { print } from "../../terminal.js";
import { voiceIn } from "../../voice.js";
import type { CheckFlags } from "./flags.js";

const SAMPLE = { usual: 200, judged: 10 };
const sampleSize = z.union([z.int().min(1), z.literal("all").transform(() => Number.POSITIVE_INFINITY)], {
  error: "expected a number of prompts, or all",
});

/** Returns the exit status. */
export async function runCheck(files: string[], flags: CheckFlags): Promise<number> {
  const { terminal, log } = voiceIn(flags.logFormat);
  const stop = stopOnSignals(log);
  const { form: forms = [] } = flags;
  if (forms.some((form) => !form.includes(ANSWER)))
    throw new ConfigError(`--form needs ${ANSWER} where the answer goes`);
  const size = validate(sampleSize.optional(), flags.sample, "--sample");
  const settings = await pipelineSettings(flags);
  if (files.length === 0 && isatty(0)) throw new ConfigError("name a file of prompts, or pipe one in");
  const inputs = resolveInputs(files.length > 0 ? files : ["-"], supportingFiles(settings, flags.config));
  const { rubrics, map } = settings.plan;
  const reader = new PromptReader(map, 1, await referencesOf(settings));

  const engine = await Engine.start(forTrials(settings), log);
  try {
    const judges = rubrics.map(({ terms }, at) =>
      terms.filter((_, index) => engine.executor.traits[at]?.[index]?.judge),
    );
    const data = new DataSet(
      reader,
      rubrics,
      judges.map(({ length }) => size ?? (length > 0 ? SAMPLE.judged : SAMPLE.usual)),
    );
    for await (const records of plainRecords(inputs, { ...readOptions(settings), stop }))
      for (const record of records) data.add(record);
    if (stop.aborted) throw new Error("stopped before the end of the input");
    if (data.count === 0) {
      log.error("the input has no prompts");
      return Exit.incomplete;
    }

    const checks = [...data.tasks.values()].map(
      (task) =>
        new TaskCheck(task, rubrics[task.rubric]?.terms as TermSpec[], judges[task.rubric] as TermSpec[], forms),
    );
    const result: CheckResult = {
      prompts: data.count,
      tried: sumOf(checks, ({ items }) => items.length),
      judge_calls: sumOf(checks, ({ judgeCalls }) => judgeCalls),
      problems:
        data.unreadable.length > 0 ? [{ kind: "unreadable", task: null, of: data.count, cases: data.unreadable }] : [],
      notes: [],
    };
    const plan = `trying ${count(result.tried)} of ${counted(data.count, "prompt")} takes at most ${counted(result.judge_calls, "judge call")}`;
    if (flags.dryRun) {
      const { problems: _, notes: __, ...extent } = result;
      await print(flags.json ? JSON.stringify(extent) : plan);
      return Exit.finished;
    }
    if (result.judge_calls > 0) log.info(plan);

    terminal.showProgress(() => `${counted(engine.monitor.tallyOf(DEFAULT_RUN).received, "completion")} scored`);
    for (const check of checks) {
      result.problems.push(...(await check.run((trials) => scoreTrials(trials, engine, stop))));
      result.notes = [...new Set([...result.notes, ...check.notes])];
    }
    if (data.withoutPrompt > 0) {
      result.notes.push(
        `No prompt was found in ${counted(data.withoutPrompt, "record")}, so repeats were not looked for there; --map prompt=FIELD names it.`,
      );
    }
    if ([...data.tasks.values()].some(({ isSampled }) => isSampled)) {
      result.notes.push("Only a sample was scored; --sample all tries every prompt.");
    }
    terminal.hideProgress();
    await print(flags.json ? JSON.stringify(result) : printable(checkText(result)));
    return result.problems.length > 0 ? Exit.incomplete : Exit.finished;
  } finally {
    terminal.hideProgress();
    await engine.close();
  }
}
