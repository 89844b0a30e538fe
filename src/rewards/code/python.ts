import type { Finding, Limits, Ran } from "../../sandbox/protocol.js";
import { explainStop } from "../../sandbox/settings.js";
import { lastLine, runSandboxed } from "../sandboxed.js";
import type { Conditions, Language, Tally } from "./language.js";
import { difference } from "./output.js";
import type { CallingTests, StreamTests } from "./tests.js";

const FAILURES: Partial<Record<Finding[0], string>> = { wrong: "wrong answer", error: "error", memory: "memory" };

export const python: Language = {
  fences: ["python", "python3", "py", "py3"],
  test: (program, tests, conditions) =>
    "cases" in tests ? testStreams(program, tests, conditions) : testCalls(program, tests, conditions),
};

async function testStreams(program: string, { cases }: StreamTests, conditions: Conditions): Promise<Tally> {
  const tally: Tally = { total: cases.length, passed: 0, failure: undefined };
  for (const [index, { input, output }] of cases.entries()) {
    // The right answer must always fit.
    const limits = { ...conditions.limits, output: Math.max(conditions.limits.output, 4 * output.length) };
    const ran = await runSandboxed(conditions.sandbox, { kind: "script", program, input }, limits);
    const wrong = difference(ran.output, output, conditions.tolerance);
    const failure = ran.stopped || ran.status !== 0 ? explainEnd(ran, limits) : wrong && `wrong answer: ${wrong}`;
    record(tally, index, failure);
    if (failure !== undefined && !conditions.keepGoing) break;
  }
  return tally;
}

/** The tests share one run. If a test ends it, the rest get another. */
async function testCalls(program: string, tests: CallingTests, conditions: Conditions): Promise<Tally> {
  const { sandbox, limits, tolerance, keepGoing } = conditions;
  const { snippets, calls, entryPoint: entry_point } = tests;
  const tally: Tally = { total: 1, passed: 0, failure: undefined };
  for (let next = 0; next < tally.total && (keepGoing || tally.failure === undefined); ) {
    const job = { program, snippets, calls, entry_point, tolerance, skip: next, keep_going: keepGoing };
    const ran = await runSandboxed(sandbox, { kind: "tests", ...job }, limits);
    const [started, loaded, ...findings] = ran.report;
    tally.total = Number(started?.[1]);
    const unready = ran.report.find(([outcome]) => outcome === "not_loaded");
    if (unready !== undefined || loaded?.[0] !== "loaded") {
      const failure = unready && !ran.stopped ? explainError(unready[1]) : explainEnd(ran, limits);
      return { ...tally, failure: tally.failure ?? failure };
    }

    const verdicts = findings.filter(([outcome]) => outcome !== "broke");
    // A limit may be found passed only after the last test, which then takes the blame.
    if (ran.stopped && next + verdicts.length === tally.total) verdicts.pop();
    for (const [outcome, detail] of verdicts) {
      record(tally, next++, outcome === "passed" ? undefined : `${FAILURES[outcome]}: ${detail}`);
    }
    if (next < tally.total && (keepGoing || tally.failure === undefined))
      record(tally, next++, explainEnd(ran, limits));
  }
  return tally;
}

function record(tally: Tally, index: number, failure: string | undefined): void {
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
