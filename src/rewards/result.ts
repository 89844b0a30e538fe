// Turns whatever a reward function returned or threw into a score.

import type { Failed, Score, Scored } from "../model/output.js";
import type { FailureCode } from "../model/reward-error.js";
import { FAILURE_CODES, isRewardError } from "../model/reward-error.js";
import { clip, messageOf } from "../util/errors.js";
import { isObject, type Json, kindOf, stringifyJson } from "../util/json.js";
import { inPackage } from "../util/paths.js";
import type { RewardDetails } from "./define.js";

/** Sums of squares of larger values could overflow. */
const MAX_VALUE = 1e100;
const MAX_TEXT = 2000;
const MAX_WARNINGS = 20;
const OWN_CODE = inPackage("dist");

export function failed(code: FailureCode, message: string): Failed {
  return { status: "failed", code, message: clip(message, MAX_TEXT) };
}

export function scoreOfResult(result: unknown): Score {
  if (!isObject(result)) return scoreOfValue(result);
  if (!("value" in result)) {
    return failed(
      "bad_result",
      `returned an object without "value"; it has ${Object.keys(result).join(", ") || "no keys"}`,
    );
  }
  const score = scoreOfValue(result.value);
  if (score.status === "failed") return score;
  const explanation = textOf(result.explanation);
  if (score.status === "skipped") return { status: "skipped", explanation };
  const correct = result.correct ?? (result.shaping === true ? null : undefined);
  if (correct !== undefined && correct !== null && typeof correct !== "boolean") {
    return failed("bad_result", `"correct" must be a boolean, not ${kindOf(correct)}`);
  }
  const scored: Scored = { status: "scored", value: score.value, correct, answer: textOf(result.answer), explanation };
  for (const name in result) if (Array.isArray(result[name])) warnOfList(name);
  if (result.turns !== undefined && result.turns !== null) {
    const { turns } = result;
    if (!Array.isArray(turns) || !turns.every((value) => Number.isFinite(value))) {
      return failed("bad_result", `"turns" must be a list of finite numbers`);
    }
    scored.turns = turns as number[];
  }
  return result.metrics === undefined || result.metrics === null ? scored : withMetrics(scored, result.metrics);
}

const warned = new Set(["turns", "metrics", "answer", "explanation"]);

function warnOfList(name: string): void {
  if (warned.has(name) || warned.size > MAX_WARNINGS) return;
  warned.add(name);
  console.warn(`a reward returned a list as "${name}", which rows do not keep; call rewards for each turn "turns"`);
}

export function tracedScore(result: unknown): Score {
  const score = scoreOfResult(result);
  // From another process, it has been called already.
  const { trace } = (result ?? {}) as RewardDetails | Pick<Scored, "trace">;
  if (score.status !== "scored" || !trace) return score;
  const steps = Object.entries(typeof trace === "function" ? trace() : trace).map(([name, text]) => [
    name,
    clip(String(text), MAX_TEXT),
  ]);
  return { ...score, trace: Object.fromEntries(steps) };
}

export function scoreOfError(error: unknown, circumstance = ""): Failed {
  if (isRewardError(error) && FAILURE_CODES.includes(error.code)) return failed(error.code, error.message);
  return failed("threw", circumstance + describeError(error));
}

/** The error's name and message, and the place in the user's code where it arose. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return messageOf(error);
  const frames = String(error.stack).matchAll(/^ +at (?:.*?\()?(?:file:\/\/)?((?:\/|[A-Z]:\\).*?:\d+):\d+\)?$/gm);
  const place = [...frames]
    .map(([, at = ""]) => at)
    .find((at) => !at.includes("node_modules") && !at.startsWith(OWN_CODE));
  return `${error.name}: ${messageOf(error)}${place === undefined ? "" : ` (${place})`}`;
}

function textOf(value: Json | undefined): string | undefined {
  if (value === undefined || value === null) return undefined;
  return clip(typeof value === "object" ? stringifyJson(value) : String(value), MAX_TEXT);
}

function scoreOfValue(value: unknown): Score {
  if (value === null) return { status: "skipped" };
  if (typeof value === "boolean") return { status: "scored", value: Number(value) };
  if (typeof value !== "number")
    return failed("bad_result", `returned ${kindOf(value)}, not a number, a boolean or null`);
  if (Math.abs(value) <= MAX_VALUE) return { status: "scored", value };
  return failed("bad_result", `returned ${value}; a value must be finite and within ±${MAX_VALUE}`);
}

function withMetrics(score: Scored, metrics: unknown): Score {
  if (!isObject(metrics)) return failed("bad_result", `"metrics" must be an object, not ${kindOf(metrics)}`);
  const entries = Object.entries(metrics).filter(([, value]) => value !== undefined);
  const bad = entries.find(([, value]) => typeof value !== "boolean" && !Number.isFinite(value));
  if (bad !== undefined) return failed("bad_result", `metric "${bad[0]}" is not a finite number`);
  score.metrics = Object.fromEntries(entries.map(([name, value]) => [name, Number(value)]));
  return score;
}

export function timeoutMessage(limitMs: number, firstCallMs = 0): string {
  const first = firstCallMs < 1000 ? "" : `, and ${Math.round(firstCallMs / 1000)} s more as a process's first call`;
  const settings = `scoring.timeout or the term's timeout${first && ", and scoring.first_call_timeout"}`;
  return `no result within ${limitMs / 1000} s${first}; see ${settings}`;
}
