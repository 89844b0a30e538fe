import type { Sources, TermSpec } from "../../model/plan.js";
import { hashValue } from "../../util/hash.js";
import type { RewardListing } from "../threads/protocol.js";
import { HostedTerm } from "./calls.js";
import { ConcurrentDriver } from "./concurrent.js";
import { HostProcess } from "./process.js";
import type { ProcessPoolOptions } from "./process-pool.js";
import { ProcessPool } from "./process-pool.js";
import type { HostRole } from "./protocol.js";
import { SerialDriver } from "./serial.js";
/** A term, and the processes that make its calls. */
export interface Hosted {
  term: HostedTerm;
  processes: ProcessPool;
}

interface RuntimeOptions extends ProcessPoolOptions {
  processes: number;
}

/**
 * The processes of one language. Plain functions share a pool of them. Async ones share one process, and so one event
 * loop, on which their own semaphores and connection pools work as they were written to.
 */
export class Runtime {
  readonly rewards: RewardListing[];
  readonly sources: Sources;
  readonly #options: RuntimeOptions;
  /** The process that loaded the rewards, which the first pool takes over. */
  readonly #first: HostProcess;
  readonly #terms = new Map<string, HostedTerm>();
  readonly #pools = new Map<HostRole, ProcessPool>();

  /** Rejects with a `ConfigError` if the rewards cannot be loaded. */
  static async start(options: RuntimeOptions): Promise<Runtime> {
    // Rubrics that repeat a term share its instance, and its limit on concurrency.
    const terms = [...new Map(options.launch.load.terms.map((term) => [identityOf(term), term])).values()];
    const load = { ...options.launch.load, terms };
    const first = new HostProcess({ ...options.launch, load });
    const loaded = await first.loaded;
    if (loaded.terms.every((traits) => traits === null)) await first.close();
    const launch = { ...options.launch, load: { ...load, sources: loaded.sources ?? load.sources } };
    return new Runtime({ ...options, launch }, first, loaded);
  }

  private constructor(options: RuntimeOptions, first: HostProcess, loaded: Awaited<HostProcess["loaded"]>) {
    const { terms, sources = {} } = options.launch.load;
    this.rewards = loaded.rewards;
    this.sources = sources;
    this.#options = options;
    this.#first = first;
    for (const [index, spec] of terms.entries()) {
      const traits = loaded.terms[index];
      if (traits) this.#terms.set(identityOf(spec), new HostedTerm(index, traits, spec));
    }
  }

  find(spec: TermSpec): HostedTerm | undefined {
    return this.#terms.get(identityOf(spec));
  }

  /** Has the processes of a role make a term's calls. */
  host(spec: TermSpec, role: HostRole): Hosted {
    const term = this.find(spec) as HostedTerm;
    const processes = this.#pools.get(role) ?? this.#startPool(role);
    if (!processes.calls.terms.includes(term)) processes.calls.terms.push(term);
    return { term, processes };
  }

  async close(): Promise<void> {
    const parts = this.#pools.size > 0 ? [...this.#pools.values()] : [this.#first];
    await Promise.all(parts.map((part) => part.close()));
  }

  #startPool(role: HostRole): ProcessPool {
    const [Driver, processes] = role === "serial" ? [SerialDriver, this.#options.processes] : [ConcurrentDriver, 1];
    const pool = new ProcessPool({ role, processes, drive: (...args) => new Driver(...args) }, this.#options);
    if (this.#pools.size === 0) pool.adopt(this.#first);
    this.#pools.set(role, pool);
    return pool;
  }
}

function identityOf({ name, use, options, timeoutMs, scope, convention, concurrency, batch_size }: TermSpec): string {
  return hashValue([name, use, options, timeoutMs, scope, convention, concurrency, batch_size]);
}
