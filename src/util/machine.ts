// What this process may really use, which in a container is less than the machine has.

import { readFileSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { join } from "node:path";
import { unlessFails } from "./errors.js";

export interface Machine {
  cores: number;
  bytes: number;
}

/** `root` is that of the file system. */
export function thisMachine(root = "/"): Machine {
  const read = (...path: string[]): string => unlessFails(() => readFileSync(join(root, ...path), "utf8")) ?? "";
  const groups = read("proc/self/cgroup");
  /** The least of a limit over the process's control group and those above it, in either version of them. */
  const least = (controller: string, limitIn: (folder: string) => number): number => {
    const limits = [...groups.matchAll(/^\d+:(.*?):(.*)$/gm)].flatMap(([, controllers = "", path = ""]) => {
      if (controllers !== "" && !controllers.split(",").includes(controller)) return [];
      const names = path.split("/");
      return names.map((_, depth) =>
        limitIn(join("sys/fs/cgroup", controllers && controller, ...names.slice(0, depth + 1))),
      );
    });
    return Math.min(...limits.filter((limit) => limit > 0));
  };
  const quota = least("cpu", (folder) => {
    const [time, period] = (
      read(folder, "cpu.max") || `${read(folder, "cpu.cfs_quota_us")} ${read(folder, "cpu.cfs_period_us")}`
    ).split(" ");
    return Math.ceil(Number(time) / Number(period));
  });
  const memory = least("memory", (folder) =>
    Number(read(folder, "memory.max") || read(folder, "memory.limit_in_bytes")),
  );
  return { cores: Math.min(availableParallelism(), quota), bytes: Math.min(totalmem(), memory) };
}
