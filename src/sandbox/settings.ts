import { existsSync } from "node:fs";
import * as z from "zod";
import { bytes, duration } from "../util/quantities.js";
import { oneOf } from "../util/validation.js";
import type { Limits, SandboxKind } from "./protocol.js";

/** What a sandbox is built from. Runs with the same settings can take turns in one. */
export interface SandboxSettings {
  python: string | undefined;
  mounts: string[];
  kind: SandboxKind | "auto";
  /** A run that has one gets a sandbox to itself, and in bubblewrap a loopback interface. */
  repository?: { original: string; changed: string };
}

/** What start-up must know of a term that runs in a sandbox. */
export interface SandboxUse {
  settings: SandboxSettings;
  /** Programs that must be in it. */
  needs: string[];
  lazy: boolean;
}

type Defaults = Record<"cpu_time" | "wall_time" | "memory" | "file_size", string> & { processes: number };

export function sandboxOptions(defaults: Defaults) {
  return {
    cpu_time: duration.prefault(defaults.cpu_time).describe("For one run, over all of its processes."),
    wall_time: duration.prefault(defaults.wall_time).describe("How long a run may sleep or wait, on top of that."),
    memory: bytes.prefault(defaults.memory).describe("Resident memory and scratch files together."),
    processes: z.int().min(2).default(defaults.processes).describe("Processes and threads at once."),
    file_size: bytes.prefault(defaults.file_size).describe("The largest file that can be written."),
    output: bytes.prefault("16MiB").describe("Standard output and error together."),
    python: z.string().min(1).optional().describe("An interpreter or an environment. Defaults to that of --python."),
    mounts: z
      .array(z.string().refine(existsSync, "does not exist"))
      .default([])
      .describe("More files and folders that it may read."),
    sandbox: oneOf("sandbox", ["auto", "bubblewrap", "landlock"])
      .default("auto")
      .describe("With auto, bubblewrap where it works, and else Landlock."),
    unsafe_no_sandbox: z.boolean().default(false).describe("Runs a model's code with all of your own rights."),
  };
}

type SandboxOptions = z.output<z.ZodObject<ReturnType<typeof sandboxOptions>>>;

export function sandboxSettings(options: SandboxOptions): SandboxSettings {
  return { python: options.python, mounts: options.mounts, kind: options.unsafe_no_sandbox ? "none" : options.sandbox };
}

export function limitsOf({ cpu_time, wall_time, memory, processes, file_size, output }: SandboxOptions): Limits {
  return { cpu: cpu_time / 1000, idle: wall_time / 1000, memory, processes, file: file_size, output };
}

/** Begins with the kind of outcome, as all of a sandboxed reward's explanations do. */
export function explainStop(limit: keyof Limits, limits: Limits): string {
  const size = `${Number((limits[limit] / 2 ** 20).toPrecision(3))} MiB`;
  if (limit === "cpu") return `time: it used more than ${limits.cpu} s of CPU`;
  if (limit === "idle") return `time: it waited for more than ${limits.idle} s`;
  if (limit === "memory") return `memory: it used more than ${size}`;
  if (limit === "processes") return `error: it had more than ${limits.processes} processes and threads`;
  return `error: it printed more than ${size}`;
}
