// The soak's clients, and what they saw.
import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { Group, Row } from "../../src/model/output.js";
import { toLines } from "../measure.js";
import type { Caller } from "./caller.js";
import { Account, type Rollout } from "./rollouts.js";

interface Receipt {
  accepted: number;
  duplicates: number;
  rejected: unknown[];
}

const GROUP_SIZE = 4;
const GROUPS_A_TURN = 5;
const TURN_MS = 200;
const FOLLOW_MS = 1500;
/** Enough for a reply that the server charges to its budget until it is read. */
const LARGE_REQUEST = 500;

export class Traffic {
  readonly streamed = new Account("streamed", 701);
  readonly asked = new Account("asked", 401);
  /** Requests for rewards whose clients never read them. */
  readonly deserted = new Account("deserted", 1009);
  readonly groupsSent = { size: 0, timeout: 0 };
  readonly groupsSeen: Record<string, number> = {};
  duplicates = 0;
  /** Lines of broken uploads that the server may have read after their retry, or never. */
  possibleDuplicates = 0;
  rejected = 0;
  readonly #caller: Caller;
  readonly #cursorsSeen = new Set<string>();

  constructor(caller: Caller) {
    this.#caller = caller;
  }

  /** Turns start at a fixed rate, however long earlier ones take. */
  async send(seconds: number): Promise<void> {
    const started = performance.now();
    const turns: Promise<unknown>[] = [];
    for (let turn = 0; turn * TURN_MS < seconds * 1000; turn++) {
      await sleep(Math.max(0, started + turn * TURN_MS - performance.now()));
      turns.push(this.#produce(turn), this.#ask(), this.#desert(turn));
    }
    await Promise.all(turns);
  }

  /** Follows for a moment and vanishes. Half of the time it acknowledges nothing, and is given the groups again. */
  async consume(): Promise<void> {
    const query = `?run=${this.streamed.run}`;
    const request = get(`${this.#caller.url}/v1/groups${query}`, { agent: false });
    const [response] = (await once(request, "response")) as [IncomingMessage];
    let text = "";
    response.setEncoding("utf8").on("data", (chunk) => (text += chunk));
    await sleep(FOLLOW_MS);
    response.destroy();
    this.#caller.countVanished("mid-follow");
    const lines = text.split("\n").slice(0, -1);
    const groups = lines.map((line) => JSON.parse(line) as Group & { cursor: string });
    for (const { cursor, closed_by, rollouts } of groups) {
      if (this.#cursorsSeen.has(cursor)) continue;
      this.#cursorsSeen.add(cursor);
      this.groupsSeen[closed_by] = (this.groupsSeen[closed_by] ?? 0) + 1;
      for (const row of rollouts) this.streamed.receive(row);
    }
    const cursor = groups.at(-1)?.cursor;
    if (cursor === undefined || Math.random() < 0.5) return;
    await this.#caller.post(`/v1/groups/ack${query}`, JSON.stringify({ cursor }), "application/json");
  }

  /** Each group comes in two requests. One group of every other turn never fills. */
  async #produce(turn: number): Promise<void> {
    const names = Array.from({ length: GROUPS_A_TURN }, (_, index) => `${turn}-${index}`);
    const unfilled = turn % 2;
    const halves = (groups: string[]): string =>
      toLines(groups.flatMap((group) => several(this.streamed, GROUP_SIZE / 2, group)));
    this.groupsSent.size += names.length - unfilled;
    this.groupsSent.timeout += unfilled;

    const path = `/v1/rollouts?run=${this.streamed.run}`;
    const first = halves(names);
    const mishap = turn % 7;
    if (mishap === 0) await this.#caller.vanishMidBody(path, first);
    if (mishap === 1) await this.#caller.vanishMidReply(path, first);
    if (mishap === 2) await this.#caller.vanishMidLine(path, first);
    if (mishap === 3) await this.#upload(path, first);
    if (mishap === 4) await this.#caller.fallSilentMidBody(path, first);
    const { accepted } = await this.#upload(path, first);
    if (mishap === 2) this.possibleDuplicates += accepted;
    await this.#upload(path, halves(names.slice(unfilled)) + (mishap === 5 ? "not JSON\n" : ""));
  }

  async #upload(path: string, body: string): Promise<Receipt> {
    const receipt = await this.#caller.post<Receipt>(path, body);
    this.duplicates += receipt.duplicates;
    this.rejected += receipt.rejected.length;
    return receipt;
  }

  async #ask(): Promise<void> {
    const body = toLines(several(this.asked, 8));
    const { results } = await this.#caller.post<{ results: Row[] }>(`/v1/score?run=${this.asked.run}`, body);
    for (const row of results) this.asked.receive(row);
  }

  async #desert(turn: number): Promise<void> {
    const path = `/v1/score?run=${this.deserted.run}`;
    const body = (count: number): string => toLines(several(this.deserted, count));
    if (turn % 100 === 0) await this.#caller.vanishMidReply(path, body(LARGE_REQUEST));
    else if (turn % 100 === 50) await this.#caller.vanishBeforeReply(path, body(LARGE_REQUEST));
    else if (turn % 5 === 1) await this.#caller.vanishBeforeReply(path, body(8));
    else if (turn % 5 === 2) await this.#caller.vanishMidBody(path, body(8));
  }
}

function several(account: Account, count: number, group = "any"): Rollout[] {
  return Array.from({ length: count }, () => account.make(group));
}
