// Starts a supervisor inside bubblewrap.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import type { Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import type { Interpreter } from "./interpreter.js";
import type { Launched } from "./launch.js";
import { PACKAGE, PYTHON_FLAGS, SYSTEM, spawnPiped } from "./launch.js";
import { bubblewrapFilter } from "./seccomp.js";
import type { SandboxSettings } from "./settings.js";

const INSIDE = { package: "/run/rollscore/rollscore_sandbox", original: "/run/original", changed: "/run/changed" };
const NOBODY = 65534;
const Descriptor = { filter: 5, info: 6, mapped: 7 };

export function launchBubblewrap({ mounts, repository }: SandboxSettings, python: Interpreter): Launched {
  const filter = bubblewrapFilter(repository !== undefined);
  const bubblewrap = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => resolve(folder, "bwrap"))
    .find(existsSync);
  if (bubblewrap === undefined) throw new Error("bwrap is not on the PATH");

  const scratch = ["/tmp", ...(repository ? [repository.original] : []), "/dev/shm"];
  const user = mayBecomeNobody() ? NOBODY : null;
  const args = [
    ["--unshare-all", "--unshare-user", "--as-pid-1", "--die-with-parent", "--new-session", "--hostname", "sandbox"],
    ["--seccomp", `${Descriptor.filter}`, "--cap-drop", "ALL"],
    user === null ? ["--uid", `${NOBODY}`, "--gid", `${NOBODY}`] : asRoot(),
    ["--proc", "/proc"],
    fileSystem(scratch, [
      ...[...new Set([...SYSTEM, ...python.paths])].map((path) => bind(path, path, "--ro-bind-try")),
      ...mounts.map((path) => bind(resolve(path), resolve(path))),
      bind(PACKAGE, INSIDE.package),
      ...["hosts", "passwd", "group"].map((name) => bind(join(PACKAGE, "../etc", name), `/etc/${name}`)),
      ...(repository ? repositoryMounts(repository) : []),
    ]),
    ["--", python.executable, ...PYTHON_FLAGS, `${INSIDE.package}/__main__.py`],
  ].flat();

  const child = spawnPiped(bubblewrap, args, user === null ? Descriptor.filter : Descriptor.mapped);
  const pipes = child.stdio as unknown as (Readable & Writable)[];
  pipes[Descriptor.filter]?.end(filter);
  if (user !== null) void mapUsers(pipes[Descriptor.info] as Readable, pipes[Descriptor.mapped] as Writable);
  // The copy is where the repository is outside, so that paths in its scripts and its environment lead to the copy.
  const places = repository && { original: INSIDE.original, changed: INSIDE.changed, tree: repository.original };
  return { kind: "bubblewrap", child, setup: { user, scratch, unnamed: "/dev/shm", landlock: null }, places };
}

interface Mount {
  flags: string[];
  target: string;
}

function bind(source: string, target: string, flag = "--ro-bind"): Mount {
  return { flags: [flag, source], target };
}

function repositoryMounts({ original, changed }: NonNullable<SandboxSettings["repository"]>): Mount[] {
  const environment = join(original, ".venv");
  return [
    bind(original, INSIDE.original),
    bind(changed, INSIDE.changed),
    bind(environment, environment, "--ro-bind-try"),
  ];
}

/** Only the scratch folders can be written to. */
function fileSystem(scratch: string[], binds: Mount[]): string[] {
  // The folders that lead to a mount in /tmp must be read-only too, or a run could move them and put its own there.
  const leading = binds.flatMap(({ target }) => /^(?:\/tmp|\/dev\/shm)\/[^/]+(?=\/)/.exec(target) ?? []);
  const sealed = [...new Set(leading)].filter((folder) => !scratch.includes(folder));
  const empty = [...scratch, ...sealed].map((target): Mount => ({ flags: ["--tmpfs"], target }));
  const mounts = [...empty, ...binds].sort((a, b) => a.target.length - b.target.length);
  return [
    ...["--dev", "/dev", "--chdir", "/"],
    // Parents are made first: bubblewrap would give them the modes that they have outside, and /root is closed.
    ...mounts.flatMap(({ flags, target }) => ["--dir", dirname(target), ...flags, target]),
    ...[...sealed, "/dev", "/"].flatMap((folder) => ["--remount-ro", folder]),
  ];
}

/** The kernel's limit on processes does not hold for root, even in a namespace, so under root each run becomes nobody. */
function mayBecomeNobody(): boolean {
  return process.getuid?.() === 0 && ranges("uid").some(([first, count]) => first <= NOBODY && NOBODY < first + count);
}

/** What the supervisor needs to copy a repository for nobody, to become nobody, and to meter and kill nobody's processes. */
function asRoot(): string[] {
  const capabilities = ["DAC_OVERRIDE", "CHOWN", "SETUID", "SETGID", "KILL", "SYS_PTRACE"];
  const waiting = ["--info-fd", `${Descriptor.info}`, "--userns-block-fd", `${Descriptor.mapped}`];
  return [...capabilities.flatMap((name) => ["--cap-add", `CAP_${name}`]), ...waiting];
}

/** By itself, bubblewrap maps one user only. If this fails, so does bubblewrap, and it says why. */
async function mapUsers(info: Readable, mapped: Writable): Promise<void> {
  try {
    const pid: number = JSON.parse(await text(info))["child-pid"];
    for (const kind of ["uid", "gid"] as const) {
      const same = ranges(kind).map(([first, count]) => `${first} ${first} ${count}\n`);
      writeFileSync(`/proc/${pid}/${kind}_map`, same.join(""));
    }
  } catch {}
  mapped.end("\n");
}

function ranges(kind: "uid" | "gid"): [first: number, count: number][] {
  const lines = readFileSync(`/proc/self/${kind}_map`, "latin1").matchAll(/(\d+) +\d+ +(\d+)/g);
  return [...lines].map(([, first, count]) => [Number(first), Number(count)]);
}
