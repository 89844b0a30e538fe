import { text as readAll } from "node:stream/consumers";
import { isatty } from "node:tty";
import { Command } from "commander";
import { firstValueFrom, mergeAll } from "rxjs";
import { withEveryGroup } from "../../config/settings.js";
import { resolveInputs } from "../../io/read/inputs.js";
import { objectInput } from "../../io/read/objects.js";
import type { Input } from "../../io/read/readers.js";
import type { Group, Row, Score } from "../../model/output.js";
import type { Rejection } from "../../model/rejection.js";
import { groupText } from "../../model/row.js";
import { verdictIn } from "../../model/term-result.js";
import { inputCredits } from "../../pipeline/credits.js";
import { Engine } from "../../pipeline/engine.js";
import { Stream } from "../../pipeline/stream.js";
import { createLog, printable } from "../../telemetry/log.js";
import type { SetAside } from "../../transcript/transcript.js";
import { ConfigError, clip } from "../../util/errors.js";
import { isObject, jsonOrText } from "../../util/json.js";
import { Exit } from "../exit.js";
import { mapOverrides, type RewardFlags, repeatable, settingsFrom, withRewardFlags } from "../flags.js";
import { print } from "../terminal.js";

interface ExplainFlags extends RewardFlags {
  completion?: string;
  reference?: string;
  prompt?: string;
  task?: string;
  id?: string;
  map?: string[];
  references?: string;
  json?: boolean;
}

type Detail = [label: string, text: string | undefined];

const MAX_ASIDES = 30;
const ASIDE_LENGTH = 100;

const EXAMPLES = String.raw`
The completion is scored anew, so give the run's --reward or --config.

Examples:
  rollscore explain 'So it is \boxed{0.5}.' --reference '\frac12'
  rollscore explain rollouts.jsonl --id q3-2 --reward gsm8k`;

export function explainCommand(): Command {
  return withRewardFlags(new Command("explain"))
    .description("show what was extracted from one completion, and why it got its score")
    .argument("[input]", "with --reference, the completion; without, a file of rollouts (default: standard input)")
    .option("--completion <text>", "the completion")
    .option("--reference <text>", 'what it is checked against; JSON if it begins with {" or ["')
    .option("--prompt <text>", "what the model was given")
    .option("--task <name>", "selects the rubric")
    .option("--id <id>", "which rollout of the file (default: the first)")
    .option("--map <field=path>", "where the file has a field", repeatable)
    .option("--references <file>", "references and prompts, joined to the file's rollouts by group or id")
    .option("--json", "print the row, with each score's trace and what was set aside")
    .addHelpText("after", EXAMPLES)
    .action(async (input: string | undefined, flags: ExplainFlags) => {
      const row = await explainedRow(input, flags);
      await print(flags.json ? JSON.stringify(row) : printable(describe(row)));
      process.exitCode = Exit.finished;
    });
}

async function explainedRow(input: string | undefined, flags: ExplainFlags): Promise<Row> {
  const settings = await settingsFrom(flags, [
    ["scoring.workers", 1],
    ["input.references", flags.references],
    ...mapOverrides(flags.map),
  ]);
  const explaining = { traces: true, select: { id: flags.id }, extraFields: { kind: "set_aside" } } as const;
  const plan = { ...settings.plan, estimatorInput: undefined, ...explaining };
  const inputs = await inputsFor(input, flags);
  const log = createLog();
  const engine = await Engine.start({ ...withEveryGroup(settings), plan, estimator: undefined }, log);
  let rejected: Rejection | undefined;
  const noteFirst = (rejection: Rejection): void => {
    rejected ??= rejection;
  };
  try {
    const stream = new Stream(engine, { live: inputs.some(({ live }) => live), credits: inputCredits(settings) });
    const groups = stream.read(inputs).pipe(stream.score(noteFirst), stream.collect(), stream.finish(), mergeAll());
    const first = await firstValueFrom(groups, { defaultValue: undefined });
    const row = first && (JSON.parse(groupText(first, engine.settings.configHash)) as Group).rollouts[0];
    if (row !== undefined) return row;
  } finally {
    await engine.close();
  }
  const missing = flags.id === undefined ? "there is no rollout to explain" : `no rollout has the id "${flags.id}"`;
  throw new ConfigError(rejected === undefined ? missing : `${missing}; ${whyRejected(rejected)}`);
}

function whyRejected({ line, reason, text, code }: Rejection): string {
  const record = jsonOrText(text);
  return code === "no_completion" && isObject(record) && isObject(record.scores)
    ? `line ${line} is a scored row without its completion: give the run's input, or score it with --keep all`
    : `line ${line} was rejected: ${reason}`;
}

async function inputsFor(
  input: string | undefined,
  { completion, reference, prompt, task }: ExplainFlags,
): Promise<Input[]> {
  const given = completion ?? (input === "-" ? undefined : input);
  if (given === undefined && isatty(0))
    throw new ConfigError("give a completion and --reference, or a file of rollouts");
  if (completion === undefined && reference === undefined) return resolveInputs([input ?? "-"]);
  // [1, 2] is an interval, not a list of accepted answers.
  const value = reference !== undefined && /^[[{]\s*"/.test(reference) ? jsonOrText(reference) : reference;
  return [objectInput([{ completion: given ?? (await readAll(process.stdin)), reference: value, prompt, task }])];
}

function describe({ id, reward, scores, set_aside = [] }: Row): string {
  const terms = Object.entries(scores).flatMap(([name, score]) =>
    section(`${name}: ${verdict(score)}`, detailsOf(score)),
  );
  const parts = set_aside as SetAside[];
  const shown = parts.slice(-MAX_ASIDES).map(({ why, text }): Detail => [why, clip(text, ASIDE_LENGTH)]);
  const count = parts.length > MAX_ASIDES ? ` (the last ${MAX_ASIDES} of ${parts.length})` : "";
  const aside = shown.length > 0 ? section(`set aside${count}:`, shown) : [];
  return [`rollout ${id}: ${reward === null ? "unscored" : `reward ${reward}`}`, ...terms, ...aside].join("\n");
}

function section(title: string, given: Detail[]): string[] {
  const details = given.filter((entry): entry is [string, string] => entry[1] !== undefined);
  const width = Math.max(0, ...details.map(([label]) => label.length));
  return ["", title, ...details.map(([label, text]) => `  ${label.padEnd(width)}  ${text.replaceAll("\n", " ")}`)];
}

function verdict(score: Score): string {
  if (score.status === "scored") {
    const correct = verdictIn(score);
    return correct === null ? `${score.value}` : `${score.value}, ${correct ? "correct" : "not correct"}`;
  }
  return score.status === "failed" ? `failed (${score.code})` : "skipped";
}

function detailsOf(score: Score): Detail[] {
  if (score.status === "failed")
    return [
      ["message", score.message],
      ["fallback", score.fallback?.toString()],
    ];
  if (score.status === "skipped") return [["because", score.explanation]];
  const metrics = Object.entries(score.metrics ?? {}).map(([name, value]): [string, string] => [name, String(value)]);
  const steps = Object.entries(score.trace ?? {});
  const isTraced = steps.some(([, text]) => text === score.explanation);
  const reasons: Detail[] = [...steps, ["because", isTraced ? undefined : score.explanation]];
  return [["extracted", score.answer], ...reasons, ...metrics];
}
