// The hashes that say whether two runs would give the same results.
import { hash } from "node:crypto";
import { moduleOf, type Sources, type TermSpec } from "../model/plan.js";
import { hashValue } from "../util/hash.js";
import { VERSION } from "../util/paths.js";
import type { Settings } from "./settings.js";

/** Options of the built-ins that set how fast, how often or as whom they work. */
const OPERATIONAL = /^(?:judge_)?(?:max_concurrent(?:_requests)?|max_per_minute|retries|timeout|cache_size|lazy)$/;
const KEY = /^(?:judge_)?(?:api_key|headers)$/;

/** Covers all that decides rewards and advantages, the user's code included, and nothing else. */
export function configHashOf(settings: Settings, sources: Sources): string {
  const { rubrics, transcript } = settings.plan;
  const terms = rubrics.map(({ task, terms }) => [task, terms.map((term) => essenceOf(term, sources))]);
  const code = [...new Set(Object.values(sources).map(digest))].sort();
  const reading = [transcript.opened_by_prompt, transcript.multi_turn];
  return hashValue([VERSION, terms, code, reading, groupingHash(settings)]);
}

function essenceOf(term: TermSpec, sources: Sources): unknown[] {
  const { name, use, weight, requires, unless, fallback, correct_at, scope, convention } = term;
  const module = moduleOf(use);
  const isOwn = module !== undefined || use.includes(":");
  const options = Object.entries(term.options).filter(([key]) => !KEY.test(key) && (isOwn || !OPERATIONAL.test(key)));
  const reward = module === undefined ? use : [digest(sources[module.file] ?? ""), module.exported];
  const sorted = options.sort(([a], [b]) => (a < b ? -1 : 1));
  return [name, reward, sorted, weight, requires, unless, fallback, correct_at, scope, convention];
}

export function groupingHash({ group, estimatorName, estimatorOptions }: Settings): string {
  return hashValue([group.size, estimatorName, estimatorOptions]);
}

export function digest(content: string | Buffer): string {
  return hash("sha256", content);
}
