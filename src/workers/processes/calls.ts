// The rollouts that wait for one kind of host, and how they are made into calls.

import { DEFAULT_CONCURRENCY as JUDGE_CONCURRENCY } from "../../judge/settings.js";
import type { Score } from "../../model/output.js";
import type { Scope, TermSpec } from "../../model/plan.js";
import type { ScoredRollout } from "../../model/scored.js";
import type { Timing } from "../../model/term-result.js";
import { failed, timeoutMessage, tracedScore } from "../../rewards/result.js";
import { isObject } from "../../util/json.js";
import { JsonWriter } from "../../util/json-writer.js";
import { inParts } from "../../util/lists.js";
import { Crowding } from "./crowding.js";
import type { Failure, Reply, TermTraits } from "./protocol.js";

/** One rollout that waits for one term. */
export interface CallMember {
  /** A partial row, whose tail is its payload. */
  original: ScoredRollout;
  arrivedAt: number;
  settle(score: Score, timing: Timing | undefined): void;
}

export interface Call {
  id: number;
  term: HostedTerm;
  requests: CallMember[];
  /** How often a process was lost under it without its being to blame for certain. */
  strikes: number;
  limitMs: number;
  /** The further time that it has, as one of its process's first. */
  firstCallMs: number;
}

const out = new JsonWriter();

const CALLS_TO_LEARN = 8;
const FIRST_BATCH = 16;
const DEFAULT_BATCH = 256;
const DEFAULT_CONCURRENCY = 256;

export class HostedTerm {
  /** Its place in what the host was told to load. */
  readonly index: number;
  readonly scope: Scope;
  readonly concurrent: boolean;
  readonly spec: TermSpec;
  readonly judge: TermTraits["judge"];
  readonly sandboxes: number | undefined;
  readonly needs: TermTraits["needs"];
  /** Whether a function of group scope is simply one that takes lists, and can do without a group. */
  readonly takesAnyList: boolean;
  readonly waiting = new Fifo<CallMember>();
  readonly concurrency: number;
  readonly crowding: Crowding;
  /** How many rollouts the next call gets. */
  size: number;
  running = 0;
  /** What a call has been taking. */
  expectedMs = 5;
  readonly #hasOwnLimits: boolean;
  #answered = 0;
  #longestMs = 0;
  #rolloutMs = 0;

  constructor(
    index: number,
    { scope, concurrent, judge, sandboxes, needs, anyList = false }: TermTraits,
    spec: TermSpec,
  ) {
    this.index = index;
    this.scope = scope;
    this.concurrent = concurrent;
    this.spec = spec;
    this.judge = judge;
    this.sandboxes = sandboxes;
    this.needs = needs;
    this.takesAnyList = anyList;
    this.#hasOwnLimits = (judge ?? sandboxes) !== undefined;
    // More than its judge or its sandboxes can take at once, so that the next request is always ready.
    const forJudge = judge && 2 * (judge.max_concurrent ?? JUDGE_CONCURRENCY);
    this.concurrency = spec.concurrency ?? forJudge ?? (sandboxes && 4 * sandboxes) ?? DEFAULT_CONCURRENCY;
    this.crowding = new Crowding(this.concurrency);
    this.size = scope === "batch" ? (spec.batch_size ?? FIRST_BATCH) : 1;
  }

  /** The further time for a process's first call. Once it is known what loading takes, a hang need not cost it all. */
  get firstCallMs(): number {
    const { firstCallMs } = this.spec;
    if (this.#hasOwnLimits) return 0;
    return this.#answered < CALLS_TO_LEARN ? firstCallMs : Math.min(firstCallMs, 4 * this.#longestMs);
  }

  /** For a list that will be taken apart if it runs out, and so need not wait for every member's time-out. */
  listLimitMs(count: number): number {
    return Math.min(count * this.spec.timeoutMs, Math.max(2 * this.spec.timeoutMs, 4 * count * this.#rolloutMs));
  }

  noteAnswer(count: number, tookMs: number): void {
    this.#answered++;
    this.#longestMs = Math.max(this.#longestMs, tookMs);
    this.#rolloutMs += (tookMs / count - this.#rolloutMs) / Math.min(this.#answered, 4);
  }

  record(count: number, tookMs: number): void {
    this.expectedMs += (tookMs - this.expectedMs) / 4;
    if (this.scope !== "batch" || this.spec.batch_size !== undefined) return;
    const target = this.spec.timeoutMs / 4;
    if (tookMs > target) this.size = Math.ceil(count / 2);
    else if (count === this.size && tookMs < target / 2) this.size = Math.min(2 * count, DEFAULT_BATCH);
  }
}

export function limitOf({ limitMs, firstCallMs }: Call): number {
  return limitMs + firstCallMs;
}

export function timedOut({ limitMs, firstCallMs }: Call): Failure {
  return { failed: "timeout", message: timeoutMessage(limitMs, firstCallMs) };
}

export class CallQueue {
  readonly terms: HostedTerm[] = [];
  /** Rollouts that have been added and not yet settled. */
  pending = 0;
  /** Calls that are already formed: groups, and those to be made again. */
  #formed: Call[] = [];
  #turn = 0;
  #nextId = 0;

  get empty(): boolean {
    return this.#formed.length === 0 && this.terms.every(({ waiting }) => waiting.length === 0);
  }

  get queued(): number {
    return this.terms.reduce((sum, { waiting, size }) => sum + Math.ceil(waiting.length / size), this.#formed.length);
  }

  add(term: HostedTerm, request: CallMember): void {
    this.pending++;
    term.waiting.push(request);
  }

  addGroup(term: HostedTerm, requests: CallMember[], limitMs?: number): void {
    this.pending += requests.length;
    this.#formed.push(this.#call(term, requests, limitMs));
  }

  putBack(calls: Call[]): void {
    this.#formed = calls.concat(this.#formed);
  }

  /** The next call of a term that `mayRun`. Terms take turns, so that a slow one does not starve the others. */
  next(mayRun: (term: HostedTerm) => boolean = () => true): Call | undefined {
    const formed = this.#formed.findIndex(({ term }) => mayRun(term));
    if (formed >= 0) return this.#formed.splice(formed, 1)[0];
    for (let tried = 0; tried < this.terms.length; tried++) {
      const term = this.terms[this.#turn++ % this.terms.length] as HostedTerm;
      if (term.waiting.length > 0 && mayRun(term)) return this.#call(term, term.waiting.take(term.size));
    }
    return undefined;
  }

  /** `startedAt` is when the call began, as nearly as is known. */
  settle(call: Call, [, tookMs, results]: Reply, startedAt: number): void {
    const { term, requests } = call;
    if (!Array.isArray(results)) {
      this.fail(call, results.failed === "timeout" ? timedOut(call) : results);
      return;
    }
    term.noteAnswer(requests.length, tookMs);
    if (call.firstCallMs > 0 && tookMs > call.limitMs) {
      // Only loading is excused. A rollout that is slow in itself must fail wherever it comes.
      this.putBack([call]);
      return;
    }
    term.record(requests.length, tookMs);
    this.pending -= requests.length;
    for (let index = 0; index < requests.length; index++) {
      const request = requests[index] as CallMember;
      const timing = { waited: startedAt - request.arrivedAt, took: tookMs / requests.length };
      request.settle(scoreOf(results[index]), timing);
    }
  }

  /** A batch's members are together by chance, so a batch that fails is taken apart until the cause stands alone. */
  fail(call: Call, { failed: code, message }: Failure): void {
    const { term, requests } = call;
    if (term.scope === "batch" && requests.length > 1 && code !== "bad_result") {
      // Halving is quickest, unless every failure costs a process or a whole time-out.
      const size = code === "timeout" || code === "crashed" ? 1 : Math.ceil(requests.length / 2);
      const parts = inParts(requests, size).map((part) => this.#call(term, part));
      if (code === "timeout") term.record(requests.length, call.limitMs);
      this.putBack(parts);
      return;
    }
    this.pending -= requests.length;
    for (const request of requests) request.settle(failed(code, message), undefined);
  }

  /** A group gets the time-out for each member. A batch gets less, since one that runs out is tried rollout by rollout. */
  #call(term: HostedTerm, requests: CallMember[], given?: number): Call {
    const limitMs =
      given ?? term.spec.timeoutMs * Math.min(requests.length, term.scope === "batch" ? 2 : requests.length);
    return { id: this.#nextId++, term, requests, strikes: 0, limitMs, firstCallMs: 0 };
  }
}

/** Calls as a host reads them, with `ending` after the last. */
export function encode(calls: readonly Call[], ending: string): Buffer {
  for (const call of calls) {
    out.json(`[${call.id},${call.term.index},${limitOf(call)},`);
    for (const [index, { original }] of call.requests.entries()) {
      out.char(index === 0 ? "[" : ",");
      original.writeTail(out);
    }
    out.json("]]\n");
  }
  out.json(ending);
  return out.take();
}

function scoreOf(result: unknown): Score {
  if (!isObject(result) || !("failed" in result)) return tracedScore(result);
  const { failed: code, message } = result as unknown as Failure;
  return failed(code, message);
}

/** A queue whose front can be taken without moving the rest each time. */
class Fifo<Item> {
  #items: Item[] = [];
  #first = 0;

  get length(): number {
    return this.#items.length - this.#first;
  }

  push(item: Item): void {
    this.#items.push(item);
  }

  take(most: number): Item[] {
    const taken = this.#items.slice(this.#first, this.#first + most);
    this.#first += taken.length;
    if (this.#first > this.#items.length / 2) {
      this.#items = this.#items.slice(this.#first);
      this.#first = 0;
    }
    return taken;
  }
}
