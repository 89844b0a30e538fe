// Pins what a plug-in does in the background on the call that started it, and never on a neighbour.
import { AsyncLocalStorage, createHook } from "node:async_hooks";
import { connectJudge } from "../../judge/ask.js";
import type { Score } from "../../model/output.js";
import { describeError, scoreOfError } from "../../rewards/result.js";
import { markChildren } from "./children.js";
import { NO_TERM, type Progress } from "./progress.js";
import { captureOutput, log, logged, services } from "./services.js";

export { logged } from "./services.js";

interface Call {
  progress: Progress;
  term: string;
  /** Until the function first waits for a timer or for I/O. */
  inFirstTurn: boolean;
  failure?: Score;
}

const origin = new AsyncLocalStorage<Call>();
let current: Call | undefined;

guardThread();

/** Readies this thread for other people's code. */
function guardThread(): void {
  captureOutput();
  markChildren();
  connectJudge((request) => services().judge(request, origin.getStore()?.term ?? ""));
  // Left to Piscina, a stray error would fail whichever task came next.
  process.on("unhandledRejection", (error) => stray(error, "unhandled rejection: "));
  process.on("uncaughtException", (error) => stray(error, "uncaught exception: "));
  // If an earlier call's timer hangs or exits while this call waits, the progress must say so.
  const mark = (leftOver: boolean): void => {
    if (current !== undefined) current.progress.inLeftover = leftOver;
  };
  createHook({ before: () => mark((origin.getStore() ?? current) !== current), after: () => mark(false) }).enable();
}

/** Whether a later error comes before or after the result is a race, and a race must not decide a reward. */
function stray(error: unknown, kind: string): void {
  if (current?.inFirstTurn && origin.getStore() === current) current.failure ??= scoreOfError(error, kind);
  else log("warn", `a reward function left an error behind: ${kind}${describeError(error)}`);
}

/** Runs one call of a plug-in. A rejection that it leaves unhandled at once fails it. */
export async function contain(progress: Progress, term: string, run: () => Score | Promise<Score>): Promise<Score> {
  const call: Call = { progress, term, inFirstTurn: true };
  current = call;
  const score = await new Promise<Score>((settle) => {
    let result: Score | Promise<Score>;
    // Between two immediates that were queued together, Node reports unhandled rejections and does no I/O.
    setImmediate(() => {
      result = origin.run(call, run);
    });
    setImmediate(() => {
      call.inFirstTurn = false;
      settle(call.failure ?? result);
    });
  });
  current = undefined;
  progress.term = NO_TERM;
  await logged(200);
  return score;
}
