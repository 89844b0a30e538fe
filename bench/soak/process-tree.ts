// What a process and its descendants hold, from Linux's /proc.
import { readdirSync, readFileSync } from "node:fs";
import { sumOf } from "../../src/util/lists.js";

export interface Holdings {
  residentMiB: number;
  threads: number;
  descriptors: number;
  processes: number;
}

export class ProcessTree {
  /** Kept between samples, so that an orphan still counts. */
  #members: Set<number>;

  constructor(root: number) {
    this.#members = new Set([root]);
  }

  sample(): Holdings {
    const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
    const statuses = new Map(pids.map((pid) => [pid, unlessGone(() => readFileSync(`/proc/${pid}/status`, "utf8"))]));
    const field = (pid: number, name: string): number =>
      Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(statuses.get(pid) ?? "")?.[1] ?? 0);
    const parents = pids.map((pid) => ({ pid, parent: field(pid, "PPid") }));
    // An orphan that has ended only waits for init. A child that has ended is its parent's to reap, and counts.
    const isOver = (pid: number): boolean =>
      /^State:\s+Z/m.test(statuses.get(pid) ?? "") && !this.#members.has(field(pid, "PPid"));
    this.#members = new Set([...this.#members].filter((pid) => statuses.get(pid) !== undefined && !isOver(pid)));
    for (const member of this.#members)
      for (const { pid, parent } of parents) if (parent === member) this.#members.add(pid);
    const members = [...this.#members];
    return {
      residentMiB: sumOf(members, (pid) => field(pid, "VmRSS")) / 1024,
      threads: sumOf(members, (pid) => field(pid, "Threads")),
      descriptors: sumOf(members, (pid) => unlessGone(() => readdirSync(`/proc/${pid}/fd`))?.length ?? 0),
      processes: members.length,
    };
  }

  /** Of the last sample's processes, and of the children that they have waited for. */
  get cpuSeconds(): number {
    const ticks = (pid: number): string[] =>
      unlessGone(() => readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)?.split(" ").slice(11, 15)) ?? [];
    return sumOf([...this.#members].flatMap(ticks), Number) / 100;
  }
}

function unlessGone<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
