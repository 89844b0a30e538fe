import type { Sources, TermSpec } from "../../model/plan.js";
import { hashValue } from "../../util/hash.js";
import type { RewardListing } from "../threads/protocol.js";
import { HostedTerm } from "./calls.js";
import { ConcurrentDriver } from "./concurrent.js";
import { HostProcess } from "./process.js";
import { ProcessPool, type ProcessPoolOptions } from "./process-pool.js";
import { SerialDriver } from "./serial.js";

/** A term, and the processes that makes its calls. */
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
  readonly processPools: ProcessPool[];
  readonly rewards: RewardListing[];
  readonly sources: Sources;
  readonly #hosted: Map<string, Hosted>;

  /** Rejects with a `ConfigError` if the rewards cannot be loaded. */
  static async start(given: RuntimeOptions): Promise<Runtime> {
    // Rubrics that repeat a term share its instance, and its limit on concurrency.
    const terms = [...new Map(given.launch.load.terms.map((term) => [identityOf(term), term])).values()];
    const load = { ...given.launch.load, terms };
    const first = new HostProcess({ ...given.launch, load });
    const loaded = await first.loaded;
    const { sources = load.sources } = loaded;
    const options = { ...given, launch: { ...given.launch, load: { ...load, sources } } };

    const { processes } = options;
    const serial = new ProcessPool(
      { role: "serial", processes, drive: (...args) => new SerialDriver(...args) },
      options,
    );
    const concurrent = new ProcessPool(
      { role: "concurrent", processes: 1, drive: (...args) => new ConcurrentDriver(...args) },
      options,
    );
    const hosted = new Map<string, Hosted>();
    for (const [index, traits] of loaded.terms.entries()) {
      if (traits === null) continue;
      const term = new HostedTerm(index, traits, terms[index] as TermSpec);
      const processes = traits.concurrent ? concurrent : serial;
      processes.calls.terms.push(term);
      hosted.set(identityOf(term.spec), { term, processes });
    }
    const processPools = [serial, concurrent].filter(({ calls }) => calls.terms.length > 0);
    if (processPools[0] === undefined) await first.close();
    else processPools[0].adopt(first);
    return new Runtime(processPools, loaded.rewards, sources ?? {}, hosted);
  }

  private constructor(
    processPools: ProcessPool[],
    rewards: RewardListing[],
    sources: Sources,
    hosted: Map<string, Hosted>,
  ) {
    this.processPools = processPools;
    this.rewards = rewards;
    this.sources = sources;
    this.#hosted = hosted;
  }

  find(term: TermSpec): Hosted | undefined {
    return this.#hosted.get(identityOf(term));
  }
}

function identityOf({ name, use, options, timeoutMs, scope, convention, concurrency, batch_size }: TermSpec): string {
  return hashValue([name, use, options, timeoutMs, scope, convention, concurrency, batch_size]);
}
