// Starts the threads and the processes that a plan needs, and works out which terms run where.

import { Judges } from "../judge/judges.js";
import { hasScripts, isPython, moduleOf, type Plan, type Sources, type TermSpec } from "../model/plan.js";
import { ConfigError } from "../util/errors.js";
import type { Log } from "../util/log.js";
import { inPackage, pythonCommand } from "../util/paths.js";
import { modulesAt, PYTHON_MODULE, SCRIPT_MODULE } from "./loading/modules.js";
import type { Load } from "./processes/protocol.js";
import type { Runtime } from "./processes/runtime.js";
import type { Resumer } from "./resumer.js";
import { Pool } from "./threads/pool.js";
import type { MainServices, RewardListing } from "./threads/protocol.js";

interface ExecutorOptions {
  workers: number;
  maxBytes: number;
  python: { executable?: string | undefined; path: string[] };
  log: Log;
}

/** Everything that runs reward functions. */
export interface Executor {
  pool: Pool;
  /** Absent when every term runs on the threads. */
  resumer: Resumer | undefined;
  judges: Judges;
  sources: Sources;
  listRewards(): Promise<RewardListing[]>;
  close(): Promise<void>;
}

const PYTHON_HOST = inPackage("python/host/rollscore_host/__main__.py");
const NODE_HOST = inPackage("dist/bundles/node-host.cjs");

/** Rejects with a `ConfigError` if the plan's rewards cannot be loaded. */
export async function startExecutor(plan: Plan, options: ExecutorOptions): Promise<Executor> {
  const { workers, maxBytes, log } = options;
  const restarts = { timeout: 0, crashed: 0 };
  const runtimes: Runtime[] = [];
  const judges = new Judges(log);
  const services: MainServices = {
    log: (level, text) => log[level](text),
    judge: (request, term) => judges.ask(request, term),
  };
  let pool: Pool | undefined;
  const close = async (): Promise<void> => {
    await Promise.all([
      pool?.close(),
      judges.close(),
      ...runtimes.flatMap(({ processPools }) => processPools.map((processes) => processes.close())),
    ]);
  };
  const startRuntime = async (
    command: string,
    args: string[],
    load: Load,
    offered?: MainServices,
  ): Promise<Runtime> => {
    const { Runtime } = await import("./processes/runtime.js");
    const runtime = await Runtime.start({
      launch: { command, args, load, log, services: offered },
      processes: workers,
      maxBytes,
      restarts,
    });
    runtimes.push(runtime);
    return runtime;
  };

  try {
    // Python goes first, since the threads must know which names its plug-ins have taken.
    const load = pythonLoad(plan, options.python.path);
    const python = load && (await startRuntime(pythonCommand(options.python.executable), [PYTHON_HOST], load));
    const rubrics = plan.rubrics.map(({ task, terms }) => ({
      task,
      terms: terms.map((term): TermSpec => {
        const found = python?.find(term);
        return found ? { ...term, python: true, needs: found.term.needs } : term;
      }),
    }));
    const scripts = await scriptsOf(plan);
    const pythonRewards = python?.rewards ?? [];
    const started = await Pool.start(
      { ...plan, rubrics, scripts, pythonNames: pythonRewards.map(({ name }) => name) },
      { workers, log, services, restarts },
    );
    pool = started;

    const isolated = rubrics.flatMap(({ terms }, at) =>
      terms.filter((term, index) => started.hosted[at]?.[index] && !term.python),
    );
    const heap = `--max-old-space-size=${Math.ceil(maxBytes / 2 ** 20)}`;
    const node =
      isolated.length === 0
        ? undefined
        : await startRuntime(
            process.execPath,
            [heap, NODE_HOST],
            {
              plugins: plan.plugins,
              path: [],
              terms: isolated,
              sources: scripts,
              transcript: plan.transcript,
              traces: plan.explain !== undefined,
              sandboxes: { workers, python: options.python.executable },
            },
            services,
          );

    const hosted = rubrics.map(({ terms }) =>
      terms.map((term) => (term.python ? python?.find(term) : isolated.includes(term) ? node?.find(term) : undefined)),
    );
    for (const found of hosted.flat()) if (found?.term.judge) await judges.expect(found.term.judge);
    const resumer = hosted.flat().some(Boolean)
      ? new (await import("./resumer.js")).Resumer(rubrics, hosted)
      : undefined;
    const taken = new Set(pythonRewards.map(({ name }) => name));
    const listRewards = async () => [
      ...(await started.listRewards()).filter(({ name }) => !taken.has(name)),
      ...pythonRewards,
    ];
    return { pool: started, resumer, judges, sources: { ...scripts, ...python?.sources }, listRewards, close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function scriptsOf(plan: Plan): Promise<Sources> {
  if (!hasScripts(plan)) return {};
  const named = plan.rubrics.flatMap(({ terms }) => terms.flatMap(({ use }) => moduleOf(use)?.file ?? []));
  const files = [...plan.plugins, ...named].flatMap((path) => modulesAt(path, SCRIPT_MODULE));
  return (await import("./loading/sources.js")).readScripts(files);
}

/** What a Python host would have to load, if anything. */
function pythonLoad(plan: Plan, path: string[]): Load | undefined {
  const plugins = plan.plugins.flatMap((plugin) => modulesAt(plugin, PYTHON_MODULE));
  const mayBePython = ({ use }: TermSpec): boolean => isPython(use) || (plugins.length > 0 && !moduleOf(use));
  const terms = plan.rubrics.flatMap((rubric) => rubric.terms.filter(mayBePython));
  const threaded = terms.find(({ use, isolate }) => isPython(use) && isolate === "thread");
  if (threaded !== undefined) throw new ConfigError(`${threaded.name}: Python cannot run with isolate: thread`);
  return plugins.length + terms.length > 0 ? { plugins, path, terms } : undefined;
}
