// A problem's own judge of outputs. It has a run to itself, after every process of the program's has ended.

import { LRUCache } from "lru-cache";
import { RewardError } from "../../model/reward-error.js";
import { script } from "../../sandbox/protocol.js";
import { fingerprint } from "../../util/hash.js";
import type { Conditions } from "./language.js";
import { lastLine, runSandboxed } from "./sandboxed.js";
import type { Checker, StreamCase, StreamTests } from "./tests.js";

/** Says why the checker does not accept an output, if it does not. */
export async function objectionTo(
  printed: string,
  { input, output }: StreamCase,
  { source, style }: Checker,
  { sandbox, toolLimits }: Conditions,
): Promise<string | undefined> {
  const files = style === "open-r1" ? [input, output, printed] : [input, printed, output];
  const ran = await runSandboxed(sandbox, script(source, "", { arguments: files }), toolLimits);
  if (ran.stopped) return `the checker passed its ${ran.stopped} limit`;
  if (ran.status === 0 && (style !== "open-r1" || /^1(?:00)?(?:\.0)?$/.test(ran.output.trim()))) return undefined;
  const said = lastLine(ran.errors) || (style === "open-r1" ? "" : lastLine(ran.output));
  return `the checker rejects the output${said && ` (${said})`}`;
}

let verified: LRUCache<string, Promise<void>> | undefined;

/** Rejects unless the checker accepts each stored output. A problem's rollouts share the work. */
export function verifyChecker({ cases, checker }: StreamTests, conditions: Conditions): Promise<void> | undefined {
  if (checker === undefined) return undefined;
  verified ??= new LRUCache({ max: 10_000 });
  const key = `${fingerprint([checker.source, checker.style, cases])} ${JSON.stringify(conditions)}`;
  const verify = async (): Promise<void> => {
    for (const [index, test] of cases.entries()) {
      const objection = await objectionTo(test.output, test, checker, conditions);
      if (objection) throw new RewardError("bad_reference", `on the stored output of test ${index + 1}, ${objection}`);
    }
  };
  const result = verified.get(key) ?? verify();
  verified.set(key, result);
  // A broken sandbox may mend.
  result.catch((error) => error.code === "bad_reference" || verified?.delete(key));
  return result;
}
