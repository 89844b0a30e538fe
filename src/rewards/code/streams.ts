// Runs a program once for each input, and judges what it prints.

import type { ScriptRequest } from "../../sandbox/protocol.js";
import { clip } from "../../util/errors.js";
import { objectionTo } from "./checker.js";
import type { Conditions, TestCounts } from "./language.js";
import { explainEnd, record } from "./outcomes.js";
import { difference } from "./output.js";
import { runSandboxed } from "./sandboxed.js";
import type { StreamCase, StreamTests } from "./tests.js";

/** How many tests share a run, after none, one and more runs without a failure. Most wrong programs fail early. */
const SERIES = [1, 8, 64];
const MOST_SERIES_INPUT = 2 ** 20;

type Outcome = { printed: string } | { failure: string };

export async function testStreams(job: ScriptRequest, tests: StreamTests, conditions: Conditions): Promise<TestCounts> {
  const { cases, checker } = tests;
  const tally: TestCounts = { total: cases.length, passed: 0, failure: undefined };
  const judge = async (printed: string, test: StreamCase): Promise<string | undefined> => {
    if (printed === test.output) return undefined;
    const wrong = checker
      ? await objectionTo(printed, test, checker, conditions)
      : difference(printed, test.output, conditions.tolerance);
    return wrong && `wrong answer: ${wrong}, for ${JSON.stringify(clip(test.input, 60))}`;
  };
  for (let [next, successes] = [0, 0]; next < cases.length; ) {
    const series = seriesFrom(cases, next, SERIES[Math.min(successes, SERIES.length - 1)] as number);
    const outcomes = await run({ ...job, named_streams: tests.namedStreams }, series, conditions);
    successes = outcomes.length === series.length && outcomes.every((one) => "printed" in one) ? successes + 1 : 0;
    for (const outcome of outcomes) {
      const failure = "failure" in outcome ? outcome.failure : await judge(outcome.printed, cases[next] as StreamCase);
      record(tally, next++, failure);
      if (failure !== undefined && !conditions.keepGoing) return tally;
    }
  }
  return tally;
}

/** Only Linux tells the sandbox of all that a run has left behind. */
function seriesFrom(cases: StreamCase[], from: number, most: number): StreamCase[] {
  let length = 0;
  const fits = ({ input }: StreamCase, at: number): boolean => {
    length += input.length;
    return at === 0 || (length < MOST_SERIES_INPUT && process.platform === "linux");
  };
  return cases.slice(from, from + most).filter(fits);
}

/** Tests that share a run share its limits too, so a failure counts only for a test that had a run to itself. */
async function run(job: ScriptRequest, series: StreamCase[], conditions: Conditions): Promise<Outcome[]> {
  // The right answer must always fit.
  const expected = (series.at(-1) as StreamCase).output.length;
  const limits = { ...conditions.limits, output: Math.max(conditions.limits.output, 4 * expected) };
  const ran = await runSandboxed(conditions.sandbox, { ...job, inputs: series.map(({ input }) => input) }, limits);
  const outcomes = ran.report.flatMap(([outcome, printed]): Outcome[] => (outcome === "printed" ? [{ printed }] : []));
  if (!ran.stopped && ran.status === 0) return [...outcomes, { printed: ran.output }];
  return series.length === 1 ? [{ failure: explainEnd(ran, limits) }] : outcomes;
}
