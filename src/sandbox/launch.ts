// Starts a supervisor in a temporary folder, under Landlock or with no sandbox. Bubblewrap shares some of this.

import { type ChildProcess, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { unlessFails } from "../util/errors.js";
import { inPackage } from "../util/paths.js";
import type { Interpreter } from "./interpreter.js";
import type { RepositoryRequest, SandboxKind, Setup } from "./protocol.js";
import { landlockFilter } from "./seccomp.js";
import type { SandboxSettings } from "./settings.js";

export interface Launched {
  kind: SandboxKind;
  child: ChildProcess;
  setup: Setup;
  /** Where the supervisor finds a repository. */
  places: Pick<RepositoryRequest, "original" | "changed" | "tree"> | undefined;
}

export const PACKAGE = inPackage("python/sandbox/rollscore_sandbox");
/** Not all of /usr, since container images keep their application and its data in /usr/src. */
export const SYSTEM = [
  ...["bin", "sbin", "lib", "lib64"].flatMap((name) => [`/${name}`, `/usr/${name}`, `/usr/local/${name}`]),
  ...["/usr/libexec", "/usr/include", "/usr/share", "/etc/alternatives", "/etc/ld.so.cache"],
];
export const PYTHON_FLAGS = ["-s", "-B", "-X", "utf8"];
/** The order of a set must not change a verdict. The supervisor clears this once Python has read it. */
const ENVIRONMENT = { PYTHONHASHSEED: "0" };

export function launchLandlock(settings: SandboxSettings, python: Interpreter): Launched {
  const { mounts, repository } = settings;
  const readable = [
    ...SYSTEM,
    "/proc/cpuinfo",
    "/proc/meminfo",
    ...python.paths,
    ...mounts.map((path) => resolve(path)),
  ];
  return launchInFolder(settings, python, {
    readable: repository ? [...readable, join(repository.original, ".venv")] : readable,
    filter: landlockFilter(false).toString("hex"),
    filter_with_signals: landlockFilter(true).toString("hex"),
    // Lets a test meet what an older kernel does.
    most_abi: Number(process.env.ROLLSCORE_LANDLOCK_ABI) || null,
  });
}

export function launchInFolder(
  { repository }: SandboxSettings,
  python: Interpreter,
  landlock: Setup["landlock"] = null,
): Launched {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "rollscore-sandbox-")));
  const [scratch, unnamed] = [join(folder, "scratch"), join(folder, "unnamed")];
  for (const path of [scratch, unnamed]) mkdirSync(path);
  // In a group of its own, Landlock's broker outlives a rollscore that is killed, and cleans up.
  const child = spawnPiped(python.executable, [...PYTHON_FLAGS, join(PACKAGE, "__main__.py")], 4, landlock !== null);
  const remove = (): void => {
    process.off("exit", remove);
    unlessFails(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  };
  process.on("exit", remove);
  child.on("close", remove);
  const places = repository && { ...repository, tree: mkdtempSync(join(scratch, "tree-")) };
  return {
    kind: landlock ? "landlock" : "none",
    child,
    setup: { user: null, scratch: [scratch], unnamed, landlock },
    places,
  };
}

export function spawnPiped(command: string, args: string[], lastDescriptor: number, detached = false): ChildProcess {
  const pipes = Array.from({ length: lastDescriptor - 1 }, () => "pipe" as const);
  const child = spawn(command, args, { env: ENVIRONMENT, detached, stdio: ["ignore", "ignore", ...pipes] });
  // The child's own end says more than a broken pipe does.
  for (const pipe of child.stdio) pipe?.on("error", () => {});
  return child;
}
