// The sandboxes of this process, which all its terms share.

import { availableParallelism } from "node:os";
import { messageOf } from "../util/errors.js";
import { pythonCommand } from "../util/paths.js";
import { Slots } from "../util/slots.js";
import { launchBubblewrap } from "./bubblewrap.js";
import { findInterpreter, type Interpreter } from "./interpreter.js";
import { launchInFolder, launchLandlock } from "./launch.js";
import type { Limits, Ran, SandboxKind } from "./protocol.js";
import { script } from "./protocol.js";
import { type Job, Sandbox } from "./sandbox.js";
import type { SandboxSettings, SandboxUse } from "./settings.js";

const LAUNCHERS = { bubblewrap: launchBubblewrap, landlock: launchLandlock, none: launchInFolder };
const ADVICE = `Either install bubblewrap (apt install bubblewrap, or conda install -c conda-forge bubblewrap), which \
needs user namespaces, or use a kernel with Landlock; see docs/security.md. The option unsafe_no_sandbox=true does \
without, and gives a model's code all of your own rights`;
const TRIAL_LIMITS = { cpu: 30, idle: 30, memory: 2 ** 30, processes: 8, file: 2 ** 20, output: 2 ** 20 };
const FIND_MISSING = `import shutil
print(*(name for name in input().split() if not shutil.which(name, path="/usr/local/bin:/usr/bin:/bin")), sep=" and ")`;

class Sandboxes {
  readonly #slots = new Slots(availableParallelism());
  readonly #idle = new Map<string, Sandbox[]>();
  readonly #interpreters = new Map<string, Promise<Interpreter>>();
  #python: string | undefined;
  /** What `auto` stands for. It is decided once, so that all scores of a run come from the same. */
  #choice: Promise<SandboxKind> | undefined;

  configure({ workers, python }: { workers: number; python: string | undefined }): void {
    this.#slots.setLimit(workers);
    this.#python = python;
  }

  /** Makes one run, and rejects with what to do if that fails. */
  async check({ settings, needs }: SandboxUse): Promise<void> {
    const trial = script(FIND_MISSING, `${needs.join(" ")}\n`);
    const { status, output, errors } = await this.run(settings, trial, TRIAL_LIMITS);
    if (status !== 0) throw new Error(`Python does not work in the sandbox: ${errors.trim()}`);
    if (output.trim() !== "") throw new Error(`install ${output.trim()}, in /usr/bin or /usr/local/bin`);
  }

  /** Rejects only if the sandbox itself is at fault, twice. */
  run(settings: SandboxSettings, job: Job, limits: Limits): Promise<Ran> {
    const attempt = (fresh: boolean): Promise<Ran> => this.#attempt(settings, job, limits, fresh);
    return this.#slots.within(() => attempt(false).catch(() => attempt(true)));
  }

  /** Ends the idle ones and waits for them, so that no process is left for another to reap. */
  async close(): Promise<void> {
    const idle = [...this.#idle.values()].flat();
    this.#idle.clear();
    for (const sandbox of idle) sandbox.close();
    await Promise.all(idle.map(({ exited }) => exited));
  }

  async #attempt(settings: SandboxSettings, job: Job, limits: Limits, fresh: boolean): Promise<Ran> {
    const key = JSON.stringify(settings);
    const sandbox = (fresh ? undefined : this.#idle.get(key)?.pop()) ?? (await this.#start(settings));
    const ran = await sandbox.run(job, limits);
    // A sandbox that was written to is not cleaned but replaced.
    if (sandbox.reusable) this.#idle.set(key, [...(this.#idle.get(key) ?? []), sandbox]);
    else sandbox.close();
    return ran;
  }

  async #start(settings: SandboxSettings): Promise<Sandbox> {
    const python = await this.#interpreter(settings);
    try {
      const kind = settings.kind === "auto" ? await this.#auto(python) : settings.kind;
      return await Sandbox.start(LAUNCHERS[kind](settings, python));
    } catch (error) {
      throw new Error(`the sandbox cannot start: ${messageOf(error)}. ${ADVICE}`);
    }
  }

  #auto(python: Interpreter): Promise<SandboxKind> {
    this.#choice ??= choose(python).catch((error) => {
      this.#choice = undefined;
      throw error;
    });
    return this.#choice;
  }

  #interpreter({ python }: SandboxSettings): Promise<Interpreter> {
    const command = pythonCommand(python ?? this.#python);
    const found = this.#interpreters.get(command) ?? findInterpreter(command);
    this.#interpreters.set(command, found);
    found.catch(() => this.#interpreters.delete(command));
    return found;
  }
}

async function choose(python: Interpreter): Promise<SandboxKind> {
  const faults: string[] = [];
  for (const kind of ["bubblewrap", "landlock"] as const) {
    try {
      const sandbox = await Sandbox.start(LAUNCHERS[kind]({ python: undefined, mounts: [], kind }, python));
      sandbox.close();
      await sandbox.exited;
      console.error(`the sandbox is ${kind}${faults.map((fault) => ` (${fault})`)}`);
      return kind;
    } catch (error) {
      faults.push(`${kind}: ${messageOf(error)}`);
    }
  }
  throw new Error(faults.join("; "));
}

export const sandboxes = new Sandboxes();
