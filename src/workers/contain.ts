// Pins what a plug-in does in the background on the call that started it, and never on a neighbour.
import { AsyncLocalStorage } from "node:async_hooks";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Score } from "../core/records.js";
import { describeError, scoreOfError } from "../rewards/result.js";
import { markChildren } from "./children.js";
import { captureOutput, log, logged } from "./host.js";
import { type Ledger, NO_TERM } from "./ledger.js";

interface Call {
  ledger: Ledger;
  returned: boolean;
  fail(score: Score): void;
}

const origin = new AsyncLocalStorage<Call>();
let current: Call | undefined;

/** Readies this thread for other people's code. */
export function guardThread(): void {
  captureOutput();
  markChildren();
  // Left to Piscina, a stray error would fail whichever task came next.
  process.on("unhandledRejection", (error) => stray(error, "unhandled rejection: ", true));
  process.on("uncaughtException", (error) => stray(error, "uncaught exception: ", current?.returned === false));
  process.on("exit", () => {
    if (current !== undefined && origin.getStore() !== current) current.ledger.term = NO_TERM;
  });
}

function stray(error: unknown, kind: string, inTime: boolean): void {
  if (inTime && current !== undefined && origin.getStore() === current) current.fail(scoreOfError(error, kind));
  else log("warn", `a reward function left an error behind after it returned: ${kind}${describeError(error)}`);
}

/** Runs one call of a plug-in. A rejection that it leaves unhandled fails it. */
export async function contain(ledger: Ledger, run: () => Score | Promise<Score>): Promise<Score> {
  let failure: Score | undefined;
  const score = await new Promise<Score>((settle) => {
    const fail = (score: Score): void => {
      failure ??= score;
      settle(score);
    };
    current = { ledger, returned: false, fail };
    void Promise.resolve(origin.run(current, run)).then(settle);
  });
  (current as Call).returned = true;
  ledger.term = NO_TERM;
  // Node reports unhandled rejections only between turns of the event loop.
  await nextTurn();
  current = undefined;
  await logged(200);
  return failure ?? score;
}
