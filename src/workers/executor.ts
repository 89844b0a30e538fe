// Starts the threads and the processes that a plan needs.

import { modulesAt, PYTHON_MODULE, SCRIPT_MODULE } from "../config/modules.js";
import { Judges } from "../judge/judges.js";
import type { PoolLoad } from "../model/events.js";
import type { JudgeEvent } from "../model/judging.js";
import { hasScripts, isPython, moduleOf, type Plan, type Sources, type TermSpec } from "../model/plan.js";
import { scoreLabels } from "../model/score-json.js";
import { Rubric } from "../rewards/rubric.js";
import { ConfigError } from "../util/errors.js";
import type { Log } from "../util/log.js";
import { inPackage, pythonCommand } from "../util/paths.js";
import type { RubricPlan } from "./pending-rollout.js";
import type { Launch } from "./processes/process.js";
import type { TermTraits } from "./processes/protocol.js";
import type { Runtime } from "./processes/runtime.js";
import type { Resumer } from "./resumer.js";
import { Pool } from "./threads/pool.js";
import type { MainServices, RewardListing } from "./threads/protocol.js";
import type { RewardTraits } from "./where-terms-run.js";
import { whereTermsRun } from "./where-terms-run.js";

interface ExecutorOptions {
  workers: number;
  /** Of each language, and sandboxes. */
  processes: number;
  maxBytes: number;
  python: { executable?: string | undefined; path: string[] };
  log: Log;
  onJudging(event: JudgeEvent): void;
}

/** Everything that runs reward functions. */
export interface Executor {
  pool: Pool;
  /** Absent when every term runs on the threads. */
  resumer: Resumer | undefined;
  judges: Judges;
  sources: Sources;
  /** For each rubric, what is known of each of its terms that runs in another process. */
  traits: (TermTraits | undefined)[][];
  load(): PoolLoad;
  listRewards(): Promise<RewardListing[]>;
  close(): Promise<void>;
}

const PYTHON_HOST = inPackage("python/host/rollscore_host/__main__.py");
const NODE_HOST = inPackage("dist/bundles/node-host.cjs");

/** Rejects with a `ConfigError` if the plan's rewards cannot be loaded. */
export async function startExecutor(given: Plan, options: ExecutorOptions): Promise<Executor> {
  const { workers, processes, maxBytes, log } = options;
  const restarts = { timeout: 0, crashed: 0 };
  const judges = new Judges(log, options.onJudging);
  const services: MainServices = {
    log: (level, text) => log[level](text),
    judge: (request, term) => judges.ask(request, term),
  };
  const started: { close(): Promise<void> }[] = [judges];
  const close = async (): Promise<void> => void (await Promise.all(started.map((part) => part.close())));
  const startRuntime = async (launch: Omit<Launch, "log"> | undefined): Promise<Runtime | undefined> => {
    if (launch === undefined) return undefined;
    const { Runtime } = await import("./processes/runtime.js");
    const runtime = await Runtime.start({ launch: { ...launch, log }, processes, maxBytes, restarts });
    started.push(runtime);
    return runtime;
  };

  try {
    // Python goes first, since the threads must know which names its plug-ins have taken.
    const python = await startRuntime(pythonLaunch(given, options));
    const plan = { ...withPython(given, python), scripts: await scriptsOf(given) };
    const pool = new Pool(plan, { workers, log, services, restarts });
    started.push(pool);
    const onThreads = await pool.rewardTraits();
    const inNode = plan.rubrics.flatMap(({ terms }, at) => {
      const places = whereTermsRun(terms, onThreads[at] ?? []);
      return terms.filter((_, index) => places[index]?.runner === "node");
    });
    const node = await startRuntime(inNode.length > 0 ? { ...nodeLaunch(plan, inNode, options), services } : undefined);

    const plans = plan.rubrics.map(({ terms }, at) => rubricPlan(terms, onThreads[at] ?? [], { node, python }));
    const hosted = plans.flatMap((rubric) => rubric.hosted).filter((found) => found !== undefined);
    for (const { term } of hosted) if (term.judge) await judges.expect(term.judge);
    const resumer = hosted.length > 0 ? new (await import("./resumer.js")).Resumer(plans) : undefined;
    const listRewards = async () => [
      ...(await pool.listRewards()).filter(({ name }) => !plan.pythonNames?.includes(name)),
      ...(python?.rewards ?? []),
    ];
    const sources = { ...plan.scripts, ...python?.sources };
    const traits = plans.map((rubric) => rubric.hosted.map((found) => found?.term));
    return { pool, resumer, judges, sources, traits, load: () => loadOf(pool, resumer), listRewards, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Marks the terms that the Python host has loaded. */
function withPython(plan: Plan, python: Runtime | undefined): Plan {
  const marked = (term: TermSpec): TermSpec => {
    const found = python?.find(term);
    return found ? { ...term, python: true, needs: found.needs } : term;
  };
  const rubrics = plan.rubrics.map(({ task, terms }) => ({ task, terms: terms.map(marked) }));
  return { ...plan, rubrics, pythonNames: python?.rewards.map(({ name }) => name) ?? [] };
}

function rubricPlan(
  terms: TermSpec[],
  onThreads: (RewardTraits | undefined)[],
  runtimes: Record<"node" | "python", Runtime | undefined>,
): RubricPlan {
  const traits = terms.map((term, index) => onThreads[index] ?? runtimes[term.python ? "python" : "node"]?.find(term));
  const places = whereTermsRun(terms, traits);
  return {
    rubric: new Rubric(terms),
    labels: scoreLabels(terms.map(({ name }) => name)),
    hosted: places.map(({ runner, role }, index) =>
      runner === "thread" ? undefined : runtimes[runner]?.host(terms[index] as TermSpec, role),
    ),
    afterGroup: places.map(({ afterGroup }) => afterGroup),
  };
}

/** Where other processes do the scoring, they are the workers whose use matters. */
function loadOf(pool: Pool, resumer: Resumer | undefined): PoolLoad {
  const threads = pool.load();
  if (resumer === undefined) return threads;
  const { processes, busySeconds, rollouts } = resumer.load;
  return {
    ...threads,
    workers: Math.max(threads.workers, processes),
    busySeconds: Math.max(threads.busySeconds, busySeconds),
    rollouts: threads.rollouts + rollouts,
  };
}

async function scriptsOf(plan: Plan): Promise<Sources> {
  if (!hasScripts(plan)) return {};
  const named = plan.rubrics.flatMap(({ terms }) => terms.flatMap(({ use }) => moduleOf(use)?.file ?? []));
  const files = [...plan.plugins, ...named].flatMap((path) => modulesAt(path, SCRIPT_MODULE));
  return (await import("./loading/sources.js")).readScripts(files);
}

/** How to start a Python host, if there is anything for one to load. */
function pythonLaunch(plan: Plan, { python }: ExecutorOptions): Omit<Launch, "log"> | undefined {
  const plugins = plan.plugins.flatMap((plugin) => modulesAt(plugin, PYTHON_MODULE));
  const mayBePython = ({ use }: TermSpec): boolean => isPython(use) || (plugins.length > 0 && !moduleOf(use));
  const terms = plan.rubrics.flatMap((rubric) => rubric.terms.filter(mayBePython));
  const threaded = terms.find(({ use, isolate }) => isPython(use) && isolate === "thread");
  if (threaded !== undefined) throw new ConfigError(`${threaded.name}: Python cannot run with isolate: thread`);
  if (plugins.length + terms.length === 0) return undefined;
  return {
    command: pythonCommand(python.executable),
    args: [PYTHON_HOST],
    load: { plugins, path: python.path, terms },
  };
}

function nodeLaunch(plan: Plan, terms: TermSpec[], options: ExecutorOptions): Omit<Launch, "log"> {
  const { plugins, scripts: sources, transcript, traces = false } = plan;
  const sandboxes = { workers: options.processes, python: options.python.executable };
  return {
    command: process.execPath,
    args: [`--max-old-space-size=${Math.ceil(options.maxBytes / 2 ** 20)}`, NODE_HOST],
    load: { plugins, path: [], terms, sources, transcript, traces, sandboxes },
  };
}
