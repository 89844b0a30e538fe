// Reads one whole verdict from a judge's reply.

import { RewardError } from "../model/reward-error.js";
import { bracketEnd } from "../transcript/calls.js";
import { replyOf } from "../transcript/read.js";
import { clip } from "../util/errors.js";
import type { Json } from "../util/json.js";
import { jsonOrText, stringifyJson, valueAt } from "../util/json.js";
import { parseLiteral } from "../util/python-literal.js";
import { IN_BRACKETS } from "./template.js";

const TAGGED = /<(verdict|score|answer)>([^<]{0,200})<\/\1>/gi;
/** The verdict alone, give or take a label, emphasis, quotes, a box and a full stop. */
const BARE =
  /^[\s*_`"'$]*(?:(?:final )?(?:verdict|score|answer|rating)[\s*_]*:[\s*_`"']*)?(?:\\boxed\{)?([\w./ -]*?\w)\}?[\s*_`"'$.!]*$/i;
const LONGEST_BARE = 80;

const YES_OR_NO = new Map(Object.entries({ yes: true, true: true, no: false, false: false }));
/** Where a reply that is nothing but JSON has its verdict, unless the user says. */
const USUAL_KEYS = ["verdict", "score", "rating", "correct"];
/** A reply with more braces than this is searched only near its end. */
const MOST_OBJECTS = 200;

/** Where the user says that the verdict is. */
export interface VerdictPlace {
  verdict_field?: string | undefined;
  verdict_pattern?: string | undefined;
}

export function yesOrNo(reply: string, place: VerdictPlace = {}): boolean {
  // A field or a pattern holds nothing else, so its 1 and 0 are plain.
  const isPlaced = (place.verdict_field ?? place.verdict_pattern) !== undefined;
  const read = (text: string) => (isPlaced && /^[01]$/.test(text) ? text === "1" : YES_OR_NO.get(text.toLowerCase()));
  return verdictIn(reply, place, "yes or no", read);
}

export function numberOnScale(
  reply: string,
  [least, most]: readonly [number, number],
  place: VerdictPlace = {},
): number {
  return verdictIn(reply, place, `a number from ${least} to ${most}`, (text) => {
    const [, number, outOf = most] = /^(-?\d+(?:\.\d+)?)(?: ?\/ ?(\d+))?$/.exec(text) ?? [];
    return Number(outOf) === most && Number(number) >= least && Number(number) <= most ? Number(number) : undefined;
  });
}

/** The value at a path of the last outermost JSON object that has one, outside the judge's reasoning. */
export function fieldIn(reply: string, path: string): Json | undefined {
  const [said, keys] = [replyOf(reply), path.split(".")];
  let [found, from]: [Json | undefined, number] = [undefined, 0];
  for (const { index } of [...said.matchAll(/\{\s*["']/g)].slice(-MOST_OBJECTS)) {
    const end = index < from ? undefined : bracketEnd(said, index);
    const object = end === undefined ? undefined : parseLiteral(said.slice(index, end));
    if (end === undefined || object === undefined) continue;
    // Only this spelling of the key is escaped in what the judge was shown, so any other may be a quotation.
    const isOwn = said.slice(index, end).includes(`"${keys.at(-1)}"`);
    [found, from] = [(isOwn ? valueAt(object, keys) : undefined) ?? found, end];
  }
  return found;
}

export function unreadable(reply: string, expected: string): RewardError {
  const shown = JSON.stringify(clip(replyOf(reply) || reply, 200));
  return new RewardError("bad_result", `the judge's reply is not ${expected}: ${shown}`);
}

/** Verdicts that disagree are none: nothing says which the judge meant, and which it quoted. */
function verdictIn<Value>(
  reply: string,
  place: VerdictPlace,
  expected: string,
  read: (text: string) => Value | undefined,
): Value {
  const readBare = (text: string) => (text.length > LONGEST_BARE ? undefined : read(BARE.exec(text)?.[1] ?? ""));
  const values = candidatesIn(reply, place, (text) => readBare(text) !== undefined).map(readBare);
  const [value] = values;
  if (value !== undefined && values.every((other) => other === value)) return value;
  throw unreadable(reply, expected);
}

function candidatesIn(reply: string, place: VerdictPlace, isVerdict: (text: string) => boolean): string[] {
  const said = replyOf(reply);
  if (place.verdict_field !== undefined) return [stringifyJson(fieldIn(reply, place.verdict_field) ?? null)];
  if (place.verdict_pattern !== undefined) {
    const last = [...said.matchAll(new RegExp(place.verdict_pattern, "g"))].at(-1);
    return [last?.slice(1).find((group) => group !== undefined) ?? last?.[0] ?? ""];
  }
  const tagged = [...said.matchAll(TAGGED)].map(([, , content = ""]) => content.trim());
  if (tagged.length > 0) return tagged;
  const object = jsonOrText(said.trim().replace(/^```(?:json)?|```$/g, ""));
  const keyed = USUAL_KEYS.map((key) => stringifyJson(valueAt(object, [key]) ?? null));
  const bracketed = [...said.matchAll(IN_BRACKETS)].map(([, content = ""]) => content);
  return [keyed.filter(isVerdict), bracketed.filter(isVerdict)].find(({ length }) => length > 0) ?? [said];
}
