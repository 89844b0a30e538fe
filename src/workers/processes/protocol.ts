// What rollscore and a host process say to each other, in lines of JSON. Standard output and error are only logged.
//
// 1. rollscore sends `Load` on descriptor 3, and the host answers `Loaded` on descriptor 4.
// 2. rollscore sends the host's role, `serial` or `concurrent`, and then calls: `[id, term, limit in ms, [payload, …]]`.
//
// A serial host gets calls in batches, each ended by an empty line. It writes a newline to the start of its reply file, the
// file on descriptor 5, and then each `Reply` as it has it. It sends an empty line when it has finished the batch, or
// has given up the rest because one call took longer than `YIELD_MS`. The reply file wakes nobody, and outlives a crash.
//
// A concurrent host sends each `Reply` on descriptor 4, and times calls out itself. The start of its reply file holds a
// count of the steps that it has taken, and the id of the call whose code is running, or -1.
//
// A Node host also has a message channel, over which it reaches `MainServices` through Comlink.

import type { JudgeSettings } from "../../judge/settings.js";
import type { Need, Scope, Sources, TermSpec } from "../../model/plan.js";
import type { FailureCode } from "../../model/reward-error.js";
import type { TranscriptSettings } from "../../model/rollout.js";
import type { Json } from "../../util/json.js";
import type { RewardListing } from "../threads/protocol.js";

export const YIELD_MS = 50;
export const MARK_BYTES = 32;

export type HostRole = "serial" | "concurrent";

export interface Load {
  plugins: string[];
  /** Where Python looks for modules first. */
  path: string[];
  terms: TermSpec[];
  /** The user's code as the run began with it. Python's first host reads it, and sends it back. */
  sources?: Sources | undefined;
  /** For a Node host. */
  transcript?: TranscriptSettings;
  traces?: boolean;
  /** For a Node host: how many may run at once, and with which Python. */
  sandboxes?: { workers: number; python: string | undefined };
}

/** A term is null if it names a reward that this host does not have. */
export type Loaded = { terms: (TermTraits | null)[]; rewards: RewardListing[]; sources?: Sources } | { error: string };

export interface TermTraits {
  scope: Scope;
  concurrent: boolean;
  judge?: JudgeSettings | undefined;
  needs?: Need[];
  /** With group scope: it is simply a function of lists, which takes whatever came together if there is no group. */
  anyList?: boolean;
  /** How many sandboxes it shares, if it runs in them. Their limits then stand in for its time-out. */
  sandboxes?: number | undefined;
}

export interface Failure {
  failed: FailureCode;
  /** A time-out's is written by rollscore. */
  message: string;
  /** The call has left something running that only a new process is rid of. */
  spoiled?: boolean;
}

/** One result for each payload, as a reward function returns them, or one failure for the whole call. */
export type Reply = [id: number, milliseconds: number, results: (Json | Failure)[] | Failure];
