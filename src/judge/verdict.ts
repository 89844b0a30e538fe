// Reads one whole verdict from a judge's reply.

import { RewardError } from "../model/reward-error.js";
import { replyOf } from "../transcript/read.js";
import { clip } from "../util/errors.js";

const TAGGED = /<(verdict|score|answer)>([^<]{0,200})<\/\1>/gi;
/** The verdict alone, give or take a label, emphasis, quotes, a box and a full stop. */
const BARE =
  /^[\s*_`"'$]*(?:(?:final )?(?:verdict|score|answer|rating)[\s*_]*:[\s*_`"']*)?(?:\\boxed\{)?([\w./ -]*?\w)\}?[\s*_`"'$.!]*$/i;
const LONGEST_BARE = 80;

export function yesOrNo(reply: string): boolean {
  return verdictIn(reply, "yes or no", (text) => (/^(?:yes|no)$/i.test(text) ? /^y/i.test(text) : undefined));
}

export function numberOnScale(reply: string, [least, most]: readonly [number, number]): number {
  return verdictIn(reply, `a number from ${least} to ${most}`, (text) => {
    const [, number, outOf = most] = /^(-?\d+(?:\.\d+)?)(?: ?\/ ?(\d+))?$/.exec(text) ?? [];
    return Number(outOf) === most && Number(number) >= least && Number(number) <= most ? Number(number) : undefined;
  });
}

/** Tags that disagree are no verdict: nothing says which the judge meant, and which it quoted. */
function verdictIn<Value>(reply: string, expected: string, read: (text: string) => Value | undefined): Value {
  const said = replyOf(reply);
  const tagged = [...said.matchAll(TAGGED)].map(([, , content = ""]) => content.trim());
  const values = (tagged.length > 0 ? tagged : [said]).map((text) =>
    text.length > LONGEST_BARE ? undefined : read(BARE.exec(text)?.[1] ?? ""),
  );
  const [value] = values;
  if (value !== undefined && values.every((other) => other === value)) return value;
  throw new RewardError(
    "bad_result",
    `the judge's reply is not ${expected}: ${JSON.stringify(clip(said || reply, 200))}`,
  );
}
