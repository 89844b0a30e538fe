// A simulated trainer, which calls the server as a real one would.
import { setTimeout as sleep } from "node:timers/promises";
import type { Group } from "rollscore";
import { SimulatedPolicy } from "./policy.js";

const UPLOADS_PER_STEP = 8;

export class SimulatedTrainer {
  readonly #server: string;
  readonly #policy = new SimulatedPolicy();
  #step = 0;

  constructor(server: string) {
    this.#server = server;
  }

  /** Streams one step's rollouts in over `generatingMs`, then takes their groups and acknowledges them. */
  async step(generatingMs: number): Promise<Group[]> {
    const lines = this.#policy.rollouts(++this.#step).map((rollout) => `${JSON.stringify(rollout)}\n`);
    const each = Math.ceil(lines.length / UPLOADS_PER_STEP);
    for (let from = 0; from < lines.length; from += each) {
      await sleep(generatingMs / UPLOADS_PER_STEP);
      await this.#call("/v1/rollouts", lines.slice(from, from + each).join(""), "application/x-ndjson");
    }
    // A retry and a broken line, which the server counts and sets aside.
    if (this.#step % 5 === 0) await this.#call("/v1/rollouts", `${lines[0]}{"simulated":\n`, "application/x-ndjson");

    const groups: (Group & { cursor: string })[] = [];
    while (groups.flatMap(({ rollouts }) => rollouts).length < lines.length) {
      await sleep(generatingMs / UPLOADS_PER_STEP);
      const finished = (await this.#call("/v1/groups?follow=false")).split("\n").filter(Boolean);
      groups.splice(0, groups.length, ...finished.map((line) => JSON.parse(line)));
    }
    await this.#call("/v1/groups/ack", JSON.stringify({ cursor: groups.at(-1)?.cursor }));
    return groups;
  }

  async #call(path: string, body?: string, type = "application/json"): Promise<string> {
    const url = new URL(path, this.#server);
    url.searchParams.set("run", "simulated");
    const response = await fetch(url, { method: body ? "POST" : "GET", headers: { "content-type": type }, body });
    const text = await response.text();
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${text}`);
    return text;
  }
}
