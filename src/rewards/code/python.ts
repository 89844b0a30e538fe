import type { Finding, Limits, Ran } from "../../sandbox/protocol.js";
import { explainStop } from "../../sandbox/settings.js";
import { clip } from "../../util/errors.js";
import type { Conditions, Language, TestCounts } from "./language.js";
import { difference } from "./output.js";
import { detailOf, lastLine, runSandboxed } from "./sandboxed.js";
import type { CallingTests, StreamTests } from "./tests.js";

const FAILURES: Partial<Record<Finding[0], string>> = { wrong: "wrong answer", error: "error", memory: "memory" };

export const python: Language = {
  fences: ["python", "python3", "py", "py3"],
  test: (program, tests, conditions) =>
    "cases" in tests ? testStreams(program, tests, conditions) : testCalls(program, tests, conditions),
};

async function testStreams(program: string, { cases }: StreamTests, conditions: Conditions): Promise<TestCounts> {
  const tally: TestCounts = { total: cases.length, passed: 0, failure: undefined };
  for (const [index, { input, output }] of cases.entries()) {
    // The right answer must always fit.
    const limits = { ...conditions.limits, output: Math.max(conditions.limits.output, 4 * output.length) };
    const ran = await runSandboxed(conditions.sandbox, { kind: "script", program, input }, limits);
    const wrong = difference(ran.output, output, conditions.tolerance);
    const failure =
      ran.stopped || ran.status !== 0
        ? explainEnd(ran, limits)
        : wrong && `wrong answer: ${wrong}, for ${JSON.stringify(clip(input, 60))}`;
    record(tally, index, failure);
    if (failure !== undefined && !conditions.keepGoing) break;
  }
  return tally;
}

/** The tests share one run. If a test ends it, the rest get another. */
async function testCalls(program: string, tests: CallingTests, conditions: Conditions): Promise<TestCounts> {
  const { sandbox, limits, tolerance, keepGoing } = conditions;
  const tally: TestCounts = { total: 1, passed: 0, failure: undefined };
  for (let skip = 0; skip < tally.total && (keepGoing || tally.failure === undefined); ) {
    const job = { kind: "tests", program, ...tests, tolerance, skip, keep_going: keepGoing } as const;
    const ran = await runSandboxed(sandbox, job, limits);
    tally.total = Number(detailOf(ran, "started"));
    for (const failure of failuresOf(ran, tally.total - skip, limits)) record(tally, skip++, failure);
  }
  return tally;
}

/** For each test that a run has decided, of the `left` that it was given, why it failed if it did. */
function failuresOf(ran: Ran, left: number, limits: Limits): (string | undefined)[] {
  if (detailOf(ran, "loaded") === undefined) {
    const problem = ran.stopped ? undefined : detailOf(ran, "not_loaded");
    return new Array(left).fill(problem === undefined ? explainEnd(ran, limits) : explainError(problem));
  }
  const decided = ran.report
    .filter(([outcome]) => outcome === "passed" || outcome in FAILURES)
    .map(([outcome, detail]) => (outcome === "passed" ? undefined : `${FAILURES[outcome]}: ${detail}`));
  if (decided.length === left && !ran.stopped) return decided;
  // The test that was running takes the blame, or the last one if a limit was found passed only at the end.
  return [...decided.slice(0, left - 1), explainEnd(ran, limits)];
}

function record(tally: TestCounts, index: number, failure: string | undefined): void {
  if (failure === undefined) tally.passed++;
  else tally.failure ??= tally.total > 1 ? `${failure} (test ${index + 1} of ${tally.total})` : failure;
}

function explainEnd({ stopped, status, errors, report }: Ran, limits: Limits): string {
  if (stopped) return explainStop(stopped, limits);
  const [outcome, how] = report.at(-1) as Finding;
  if (outcome === "broke" && how !== "exited") return `error: the program ${how}`;
  if (status > 0 && errors.trim() !== "") return explainError(lastLine(errors));
  return `error: the program ended ${status < 0 ? `by signal ${-status}` : `with status ${status}`}`;
}

function explainError(message: string): string {
  return `${message.startsWith("MemoryError") ? "memory" : "error"}: ${message}`;
}
