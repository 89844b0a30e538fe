// The host processes that share a queue of calls. It starts them as they are needed, watches them, and replaces them.
import { messageOf } from "../../util/errors.js";
import { Watchdog } from "../../util/watchdog.js";
import { CallQueue } from "./calls.js";
import { HostProcess, type Launch } from "./process.js";
import type { Failure, HostRole } from "./protocol.js";

export interface ProcessPoolOptions {
  launch: Launch;
  maxBytes: number;
  restarts: Record<"timeout" | "crashed", number>;
}

/** One loaded process, and the way that calls are made on it. */
export interface Driver {
  readonly busy: boolean;
  /** Sends what it has room for. `share` is its part of the calls that wait. */
  feed(share: number): void;
  /** Counts time against what is running, and says so if that is overdue. */
  watch(elapsedMs: number): Failure | undefined;
  /** Settles or puts back all that it had, now that its process is gone. */
  recover(loss: ProcessLoss): void;
}

export interface ProcessLoss extends Failure {
  /** Earlier calls may have filled the memory, so the one that was running gets another try. */
  outOfMemory?: true;
}

interface Kind {
  role: HostRole;
  processes: number;
  drive(host: HostProcess, calls: CallQueue, onRoom: () => void): Driver;
}

/** Outside a call, only what a reward left running can hold a host up for long. */
export const STALL_LIMIT_MS = 10_000;
export const MAX_STRIKES = 3;
const WATCH_MS = 25;
const MAX_LOAD_FAILURES = 3;

export class ProcessPool {
  readonly calls = new CallQueue();
  readonly kind: Kind;
  busyMs = 0;
  readonly #options: ProcessPoolOptions;
  readonly #drivers = new Map<HostProcess, Driver>();
  readonly #loading = new Set<HostProcess>();
  #loadFailures = 0;
  readonly #watchdog = new Watchdog(WATCH_MS, (elapsed) => this.#inspect(elapsed));
  #due = false;
  #closed = false;

  constructor(kind: Kind, options: ProcessPoolOptions) {
    this.kind = kind;
    this.#options = options;
  }

  adopt(host: HostProcess): void {
    host.send(`"${this.kind.role}"\n`);
    this.#drivers.set(
      host,
      this.kind.drive(host, this.calls, () => this.wake()),
    );
    void host.exited.then((how) => this.#lose(host, { failed: "crashed", message: `its process ${how}` }));
    this.wake();
  }

  /** Dispatches once the calls of this turn have all been added. */
  wake(): void {
    if (this.#due) return;
    this.#due = true;
    setImmediate(() => {
      this.#due = false;
      this.#dispatch();
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#watchdog.stop();
    const hosts = [...this.#drivers.keys(), ...this.#loading];
    for (const host of hosts) if (this.#drivers.get(host)?.busy !== false) host.kill();
    this.#drivers.clear();
    await Promise.all(hosts.map((host) => host.close()));
  }

  #dispatch(): void {
    if (this.#closed || this.calls.pending === 0) return;
    const share = Math.ceil(this.calls.queued / Math.max(1, this.#drivers.size));
    for (const driver of this.#drivers.values()) driver.feed(share);
    if (this.#drivers.size + this.#loading.size === 0) this.#start();
    this.#watchdog.start();
  }

  #inspect(elapsed: number): void {
    const { maxBytes } = this.#options;
    for (const [host, driver] of this.#drivers) {
      if (!driver.busy) continue;
      this.busyMs += elapsed;
      const loss = driver.watch(elapsed) ?? (host.residentBytes > maxBytes ? outOfMemory(maxBytes) : undefined);
      if (loss !== undefined) this.#lose(host, loss);
    }
    // One more only while calls are left waiting, since a process may cost gigabytes and seconds.
    const hasRoom = this.#drivers.size + this.#loading.size < this.kind.processes && this.#loadFailures === 0;
    if (hasRoom && !this.calls.empty && [...this.#drivers.values()].every(({ busy }) => busy)) this.#start();
    this.wake();
    if (this.calls.pending === 0) this.#watchdog.stop();
  }

  #lose(host: HostProcess, loss: ProcessLoss): void {
    const driver = this.#drivers.get(host);
    if (driver === undefined) return;
    this.#drivers.delete(host);
    this.#options.restarts[loss.failed === "timeout" ? "timeout" : "crashed"]++;
    host.kill();
    host.removeAllListeners();
    if (!driver.busy) this.#options.launch.log.warn(`an idle reward was lost: ${loss.message}`);
    driver.recover(loss);
    void host.close();
    this.wake();
  }

  #start(): void {
    void (async () => {
      const host = new HostProcess(this.#options.launch);
      this.#loading.add(host);
      await host.loaded.finally(() => this.#loading.delete(host));
      this.#loadFailures = 0;
      if (!this.#closed) this.adopt(host);
    })().catch((error) => this.#notLoaded(messageOf(error)));
  }

  /** The rewards did load at start-up, so something has changed since: the file, the disk, or the free memory. */
  #notLoaded(message: string): void {
    if (this.#closed) return;
    this.#options.launch.log.error(`a reward's process could not be started: ${message}`);
    if (++this.#loadFailures < MAX_LOAD_FAILURES || this.#drivers.size > 0) return;
    for (let call = this.calls.next(); call !== undefined; call = this.calls.next()) {
      this.calls.fail(call, { failed: "unavailable", message });
    }
  }
}

function outOfMemory(maxBytes: number): ProcessLoss {
  const message = `its process used more than ${Math.round(maxBytes / 2 ** 20)} MiB; see scoring.memory`;
  return { failed: "crashed", message, outOfMemory: true };
}
