import type { SharedTable } from "../util/shared-table.js";
import type { TranscriptSettings } from "./rollout.js";

export const FIELD_NAMES = [
  "id",
  "group",
  "group_size",
  "step",
  "task",
  "prompt",
  "completion",
  "reference",
  "finish_reason",
  "completion_tokens",
  "metadata",
] as const;
export type FieldName = (typeof FIELD_NAMES)[number];
export const SEGMENT_NAMES = ["trajectory", "turn", "last", "turn_reward", "state"] as const;
/** `messages` is a whole conversation, which holds both the prompt and the completion. */
export const MAPPED_NAMES = [...FIELD_NAMES, "messages", ...SEGMENT_NAMES] as const;
/** Where the input has a field, as `--map` says. With `messages`, `completion` is the same. */
export type FieldMap = Partial<Record<(typeof MAPPED_NAMES)[number], string>>;

/** A references file, as workers get it. Each text is an `Entry` in JSON, under its group and its id. */
export interface References {
  file: string;
  table: SharedTable;
}

export const SCOPES = ["rollout", "batch", "group"] as const;
/** What one call scores. A batch's members are together by chance. */
export type Scope = (typeof SCOPES)[number];

/** The transcript, and all the turns of a list of messages as one text. */
export type Need = "transcript" | "decoded";

/** The text of each of the user's modules, by its path. */
export type Sources = Record<string, string>;

/** One weighted reward function of a rubric, as configured. */
export interface TermSpec {
  name: string;
  /** A registered name, `FILE[:EXPORT]` with an absolute path, or Python's `MODULE:NAME`. */
  use: string;
  options: Record<string, unknown>;
  weight: number;
  requires?: string | undefined;
  unless?: string | undefined;
  correct_at?: number | undefined;
  fallback?: number | undefined;
  timeoutMs: number;
  /** The further time for a process's first call, which may load a model. */
  firstCallMs: number;
  isolate?: "thread" | "process" | undefined;
  scope?: Scope | undefined;
  /** The Python host knows which there are. */
  convention?: string | undefined;
  concurrency?: number | undefined;
  batch_size?: number | undefined;
  /** Set once a Python host has loaded it. */
  python?: true;
  /** What a thread must then work out for it. */
  needs?: Need[] | undefined;
}

export interface RubricSpec {
  /** A task, a glob over tasks, or `default`. */
  task: string;
  terms: TermSpec[];
}

/** A number that an estimator reads from each rollout. */
interface EstimatorInput {
  estimator: string;
  path: string;
}

export interface FactOptions {
  /** The field that has the old reward. */
  against: string | undefined;
  /** Whether prompts and references are kept whole, for lists. */
  whole?: boolean;
}

export const DEFAULT_LIMITS = { maxLineBytes: 2 ** 24, maxBlockBytes: 2 ** 30 };

/** All that a worker needs to turn lines into rows. Plain data, so that it can cross threads. */
export interface Plan {
  plugins: string[];
  /** The user's JavaScript and TypeScript, as it was when the run began. */
  scripts?: Sources;
  /** The names that Python plug-ins have registered. */
  pythonNames?: string[];
  rubrics: RubricSpec[];
  map: FieldMap;
  transcript: TranscriptSettings;
  references?: References | undefined;
  keep: string[] | "all";
  maxLineBytes: number;
  estimatorInput: EstimatorInput | undefined;
  /** Whether to time each call, which only the metrics need. */
  timed: boolean;
  /** Whether scores carry their traces. */
  traces?: boolean;
  /** With it, only one rollout is scored: that of this id, else the first. */
  select?: { id: string | undefined };
  /** Rows also carry what was set aside, or their texts for the record, or facts in the place of kept fields. */
  extraFields?: { kind: "set_aside" | "texts" } | ({ kind: "facts" } & FactOptions);
}

const MODULE_USE = /^(.+\.(?:[cm]?[jt]s|py))(?::([^:/\\]+))?$/;

/** Splits `FILE[:EXPORT]`. A reward's name gives nothing. */
export function moduleOf(use: string): { file: string; exported: string | undefined } | undefined {
  const [, file, exported] = MODULE_USE.exec(use) ?? [];
  return file === undefined ? undefined : { file, exported };
}

/** Splits Python's `MODULE:NAME`. */
export function importOf(use: string): { module: string; name: string } | undefined {
  const [, module, name] = moduleOf(use) ? [] : (/^([\w.]+):([\w.]+)$/.exec(use) ?? []);
  return module === undefined || name === undefined ? undefined : { module, name };
}

export function isPython(use: string): boolean {
  return moduleOf(use)?.file.endsWith(".py") ?? importOf(use) !== undefined;
}

/** Whether any of the user's own JavaScript or TypeScript may be called. */
export function hasScripts({ plugins, rubrics }: Plan): boolean {
  return plugins.length > 0 || rubrics.some(({ terms }) => terms.some(({ use }) => moduleOf(use) && !isPython(use)));
}

/** The same, or their Python. */
export function hasOwnCode(plan: Plan): boolean {
  return hasScripts(plan) || plan.rubrics.some(({ terms }) => terms.some(({ use }) => isPython(use)));
}
