import type { Finding, Limits, Ran } from "../../sandbox/protocol.js";
import { script } from "../../sandbox/protocol.js";
import { cpp } from "./cpp.js";
import type { Conditions, Language, Program, TestCounts } from "./language.js";
import { explainEnd, explainError, record } from "./outcomes.js";
import { pythonProgramIn } from "./python-program.js";
import { detailOf, runSandboxed } from "./sandboxed.js";
import { testStreams } from "./streams.js";
import type { CallingTests } from "./tests.js";

const FAILURES: Partial<Record<Finding[0], string>> = { wrong: "wrong answer", error: "error", memory: "memory" };

export const python: Language = {
  fences: ["python", "python3", "py", "py3"],
  recognises: (code) => !cpp.recognises(code),
  needs: [],
  isCallable: true,
  programIn: pythonProgramIn,
  test: (program, tests, conditions) =>
    "cases" in tests
      ? testStreams(script(program.source, "", { context: program.context }), tests, conditions)
      : testCalls(program, tests, conditions),
};

/** The tests share one run. If a test ends it, the rest get another. */
async function testCalls(
  { source, context }: Program,
  tests: CallingTests,
  conditions: Conditions,
): Promise<TestCounts> {
  const { sandbox, limits, tolerance, keepGoing } = conditions;
  const tally: TestCounts = { total: 1, passed: 0, failure: undefined };
  for (let skip = 0; skip < tally.total && (keepGoing || tally.failure === undefined); ) {
    const job = { kind: "tests", program: source, context, ...tests, tolerance, skip, keep_going: keepGoing } as const;
    const ran = await runSandboxed(sandbox, job, limits);
    tally.total = Number(detailOf(ran, "started"));
    const failures = failuresOf(ran, tally.total - skip, limits);
    // Each call has the whole time limit, so one that had to share it is made again at the start of a run.
    if (tests.calls !== null && ran.stopped === "cpu" && failures.length > 1 && detailOf(ran, "loaded") !== undefined)
      failures.pop();
    for (const failure of failures) record(tally, skip++, failure);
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
