// Runs the terms that need several rollouts, for requests that wait for their rewards.

import type { Route } from "../model/assignment.js";
import type { Protocol } from "../model/batch.js";
import { type Extent, WITHOUT_GROUP } from "../model/group.js";
import type { ScoredRollout } from "../model/scored.js";
import { isFinal } from "../model/trajectory.js";
import { type AtHand, groupWithin } from "../pipeline/group-within.js";
import type { OpenGroup } from "../pipeline/membership.js";
import type { Stream } from "../pipeline/stream.js";
import { shuttingDown } from "./refusal.js";

/** A request whose rollouts have all the scores that need no others. */
export interface Request extends AtHand {
  protocol: Protocol;
  /** Whether the client has gone. */
  abandoned(): boolean;
}

interface Member {
  request: Request;
  index: number;
  resolve(rollout: ScoredRollout): void;
  reject(error: unknown): void;
}

interface Waiting {
  members: Member[];
  timer: NodeJS.Timeout;
}

const UNGROUPED = { partBecause: "this rollout has neither a group nor a prompt" };
const NO_SIZE = { partBecause: "this protocol sends them in parts, so the server needs --group-size" };
/** A longer timer would fire at once. */
const LONGEST_WAIT_MS = 2 ** 31 - 1;

export class RequestGroups {
  readonly #stream: Stream;
  /** The parts of groups of a known size, by that size and their key. */
  readonly #waiting = new Map<string, Waiting>();
  #ended = false;

  constructor(stream: Stream) {
    this.#stream = stream;
  }

  get busy(): boolean {
    return this.#waiting.size > 0;
  }

  /** A term of group scope gets each group. In a rubric without one, a function of lists gets the request as it came. */
  complete(request: Request): Promise<ScoredRollout[]> {
    const { executor, settings } = this.#stream.engine;
    const { groups, places } = groupWithin(request, settings.group.size, 0);
    const needsGroup = groups.map(({ route }) => executor.resumer?.groupTerms(route.rubric).includes(true));
    const together = new Map<OpenGroup | number, Member[]>();
    const scored = places.map(([at], index) => {
      const group = groups[at] as OpenGroup;
      const key = needsGroup[at] ? group : group.route.rubric;
      return new Promise<ScoredRollout>((resolve, reject) => {
        const member = { request, index, resolve, reject };
        if (!isFinal(request.segments[index])) resolve(request.rollouts[index] as ScoredRollout);
        else if (together.get(key)?.push(member) === undefined) together.set(key, [member]);
      });
    });
    for (const [group, members] of together) {
      if (typeof group === "number") this.#score(members, WITHOUT_GROUP);
      else this.#scoreOrWait(group, members, request);
    }
    return Promise.all(scored);
  }

  /** The rest of a waiting group can no longer come, so its clients are told to try again. */
  end(): void {
    this.#ended = true;
    for (const name of this.#waiting.keys()) for (const { reject } of this.#take(name)) reject(shuttingDown());
  }

  #scoreOrWait({ key, closesAt: size, closedBy }: OpenGroup, members: Member[], request: Request): void {
    const isSized = Number.isFinite(size);
    if (request.ungrouped.has(key)) this.#score(members, UNGROUPED);
    else if (!isSized && request.protocol !== "score") this.#score(members, NO_SIZE);
    else if (!isSized || closedBy !== "input_end") this.#score(members, "group");
    else for (const member of members) this.#join(`${size} ${key}`, size, member);
    if (this.#ended) this.end();
  }

  #join(name: string, size: number, member: Member): void {
    const waiting = this.#waiting.get(name) ?? this.#open(name, size);
    if (waiting.members.push(member) < size) return;
    // A client that has gone may have sent the same rollouts again, and they must not count twice.
    const gone = waiting.members.filter(({ request }) => request.abandoned());
    for (const { request, index, resolve } of gone) resolve(request.rollouts[index] as ScoredRollout);
    waiting.members = waiting.members.filter((other) => !gone.includes(other));
    if (waiting.members.length === size) this.#score(this.#take(name), "group");
  }

  #open(name: string, size: number): Waiting {
    const giveUp = (): void => {
      const members = this.#take(name);
      const came = `only ${members.length} of this one's ${size} rollouts came within group.timeout`;
      if (members.length > 0) this.#score(members, { partBecause: came });
    };
    const waitMs = Math.min(this.#stream.engine.settings.group.timeout, LONGEST_WAIT_MS);
    const waiting = { members: [], timer: setTimeout(giveUp, waitMs) };
    this.#waiting.set(name, waiting);
    return waiting;
  }

  #take(name: string): Member[] {
    const { members, timer } = this.#waiting.get(name) as Waiting;
    clearTimeout(timer);
    this.#waiting.delete(name);
    return members;
  }

  #score(members: Member[], extent: Extent): void {
    const rollouts = members.map(({ request, index }) => request.rollouts[index] as ScoredRollout);
    const routes = members.map(({ request, index }) => request.routes[index] as Route);
    this.#stream
      .scoreTogether(rollouts, (at) => routes[at] as Route, extent)
      .then(
        (scored) => {
          for (const [at, { resolve }] of members.entries()) resolve(scored[at] as ScoredRollout);
        },
        (error) => {
          for (const { reject } of members) reject(error);
        },
      );
  }
}
