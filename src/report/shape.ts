// What `--json` writes and the page draws. Null means that the input cannot tell; it never stands for 0.

/** Raised when a field is removed or changes its meaning. */
export const REPORT_VERSION = 1;

export interface Report {
  version: typeof REPORT_VERSION;
  source: Source;
  all: Slice;
  /** Largest first. Empty where the run has only one task. */
  tasks: Slice[];
  /** Those that figures point to come first. As many other groups as fit follow them. */
  examples: Example[];
  lists: IdList[];
}

/** What one count has counted. */
export interface IdList {
  count: number;
  of: "groups" | "rollouts";
  /** Each name or id once, in order. */
  ids: string[];
  /** False if only some of them fit. */
  whole: boolean;
}

export interface Source {
  /** The first few. */
  files: string[];
  file_count: number;
  /** Whether the input was a raw dump, which the report scored. */
  scored_now: boolean;
  estimator: string | null;
  rejected: number;
  notes: string[];
}

/** An index into `examples`, and the `seat` of the rollout to look at, if it is about one. */
export interface Pointer {
  example: number;
  seat?: number;
  /** An index into `lists`. */
  list: number;
}

export interface Figure {
  count: number;
  of: number;
  examples: Pointer[];
}

export interface Reason {
  text: string;
  count: number;
  examples: Pointer[];
}

export type Question = "signal" | "gaming" | "data" | "against";
export type Severity = "problem" | "check" | "fine";

export interface Finding {
  id: string;
  question: Question;
  severity: Severity;
  headline: string;
  detail: string;
  /** Among the whole run's findings, the task that it is about, if it is about one. */
  task?: string;
  examples: Pointer[];
}

export type Part = "groups" | "steps" | "length" | "identical" | "answers" | "against";

/** The whole run, or one task of it. */
export interface Slice extends Measures {
  findings: Finding[];
  /** For each part that is missing, what it needs. */
  unavailable: Partial<Record<Part, string>>;
}

export interface Measures {
  task: string | null;
  signal: Signal;
  gaming: Gaming;
  data: Data;
  against: Against | null;
}

export const GROUP_KINDS = ["all_right", "mixed", "all_wrong", "too_few"] as const;
export type GroupKind = (typeof GROUP_KINDS)[number];

export const SIGNS = ["negative", "zero", "positive"] as const;
export type Sign = (typeof SIGNS)[number];

/** It covers `from` up to but not including `to`. `least` and `most` are the extremes that fell in it. */
export interface Bin {
  from: number;
  to: number;
  least: number;
  most: number;
  count: number;
  examples: Pointer[];
}

export interface Signal {
  rollouts: number;
  unscored: Figure;
  right: Figure;
  mean_reward: number | null;
  rewards: Bin[];
  groups: Groups | null;
  steps: StepBin[] | null;
}

export interface Groups {
  count: number;
  kinds: Record<GroupKind, Figure>;
  /** Groups in which every advantage is 0. */
  no_signal: Figure;
  zero_advantage: Figure;
  /** Without the zeros. */
  advantages: Bin[];
  pass_at_k: { k: number; value: number; groups: number }[];
}

/** `count` is of rollouts. */
export interface StepBin extends Bin {
  reward: { count: number; mean: number; std: number; least: number; most: number } | null;
  accuracy: number | null;
  mean_length: number | null;
  length_effect: LengthEffect | null;
  groups: Record<GroupKind, number>;
  advantages: Record<Sign, number>;
}

export interface Gaming {
  length: Length | null;
  terms: Term[];
  /** Mixed groups in which a wrong rollout has a higher reward than a right one. */
  wrong_beats_right: Figure | null;
  no_answer: (Figure & { reasons: Reason[] }) | null;
  cut_off: Figure | null;
  identical: { rollouts: Figure; whole_groups: Figure } | null;
}

export const LENGTH_UNITS = ["tokens", "characters"] as const;
export type LengthUnit = (typeof LENGTH_UNITS)[number];

/** Over groups, the correlation of reward with length among rollouts of the same verdict. It is 0 where their rewards are equal. */
export interface LengthEffect {
  groups: number;
  mean: number;
  std: number;
}

export interface Length {
  unit: LengthUnit;
  bins: (Bin & { mean_reward: number })[];
  /** With the reward, within groups. */
  correlation: number | null;
  effect: LengthEffect | null;
  /** Rollouts that are the best of their group, and also its longest or its shortest. */
  longest_wins: Figure;
  shortest_wins: Figure;
}

export interface Term {
  name: string;
  /** Whether it is the first of a rubric, and so gives the verdict. */
  decides: boolean;
  scored: number;
  skipped: number;
  failed: number;
  mean: number | null;
  /** Of the reward's variance within groups. The shares add up to 1, and one that opposes the rest is negative. */
  variance_share: number | null;
  /** The tasks in which it has only one value, or none. */
  stuck: { task: string | null; value: number | null; rollouts: number; examples: Pointer[] }[];
  failures: Reason[];
  /** Groups in which it varies, else any. */
  examples: Pointer[];
}

export interface Data {
  /** In rollouts. */
  bad_references: Figure & { reasons: Reason[] };
  /** Groups that agree on an answer that the reference rejects. */
  agreed_wrong: Figure | null;
}

export interface Against {
  field: string;
  right_above: number;
  /** Rollouts that have no old reward, and those whose field holds something else. */
  missing: Figure;
  unusable: Figure;
  /** Rollouts that have an old reward, but no verdict now. */
  undecided: Figure;
  verdicts: Record<"both_right" | "now_right" | "now_wrong" | "both_wrong", Figure>;
  /** By the old sign, then the new, in groups that have every old reward. */
  signs: Record<Sign, Record<Sign, Figure>> | null;
}

export interface Text {
  start: string;
  omitted: number;
  end: string;
}

export interface ExampleTurn {
  /** Its place in the transcript. A long one lacks some in the middle. */
  index: number;
  role: string;
  reasoning: Text;
  text: Text;
  calls: { name: string; arguments: Text }[];
}

export interface Example {
  group: string;
  task: string | null;
  step: number | null;
  size: number;
  prompt: Text | null;
  reference: Text | null;
  /** A large group shows only some. */
  rollouts: ExampleRollout[];
}

export interface ExampleRollout {
  seat: number;
  id: string;
  reward: number | null;
  advantage: number | null;
  correct: boolean | null;
  answer: string | null;
  reason: string | null;
  terms: { name: string; status: string; value: number | null; reason: string | null }[];
  completion: Text | null;
  /** Only if the completion has more than one plain text. */
  turns: ExampleTurn[] | null;
  tokens: number | null;
  /** The seat of the first rollout with the same completion. */
  same_as: number | null;
  old_reward: number | null;
  old_advantage: number | null;
}
