// Finds the JavaScript that a term names, and gives its three forms one shape: functions, classes and `defineReward`.

import type { JudgeSettings } from "../../judge/settings.js";
import { moduleOf, type Scope, type TermSpec } from "../../model/plan.js";
import { type AnyReward, isReward, isRewardClass, type Plugin } from "../../rewards/define.js";
import { builtIns, type Registry } from "../../rewards/registry.js";
import { describeError } from "../../rewards/result.js";
import type { SandboxUse } from "../../sandbox/settings.js";
import { ConfigError } from "../../util/errors.js";
import { section, validate } from "../../util/validation.js";

/** With batch and group scope, each argument is a list. */
export type ScoreFunction = (completion: unknown, reference: unknown, rollout: unknown) => unknown;

export interface Callable {
  builtIn: boolean;
  scope: Scope;
  isAsync: boolean;
  judge: JudgeSettings | undefined;
  sandbox: SandboxUse | undefined;
  /** Constructs a class. Only where the term will run is that worth its cost. */
  instantiate(): ScoreFunction;
}

type Loader = () => Promise<Pick<typeof import("./plugins.js"), "exportedReward">>;

export async function callableFor(term: TermSpec, registry: Registry, loader: Loader): Promise<Callable> {
  const module = moduleOf(term.use);
  const plugin = module ? await (await loader()).exportedReward(module.file, module.exported) : registry.get(term.use);
  const { scope: declared, options: schema } = plugin as Partial<AnyReward>;
  const scope = declared ?? term.scope ?? "rollout";
  if (term.scope !== undefined && term.scope !== scope) {
    throw new ConfigError(`${term.name}: ${term.use} has ${scope} scope, not ${term.scope}`);
  }
  if (term.convention !== undefined) throw new ConfigError(`${term.name}: only Python rewards have a convention`);
  const options = schema?.shape === undefined ? term.options : checkedOptions(schema, term);
  const method = isRewardClass(plugin) ? plugin.prototype.score : isReward(plugin) ? plugin.score : plugin;
  const judge = isReward(plugin) ? plugin.judge?.(options) : undefined;
  return {
    judge,
    sandbox: isReward(plugin) ? plugin.sandbox?.(options) : undefined,
    builtIn: builtIns.some((reward) => reward === plugin),
    scope,
    isAsync: judge !== undefined || method.constructor.name === "AsyncFunction",
    instantiate() {
      const score = method.bind(ownerOf(plugin, options, term)) as (...args: unknown[]) => unknown;
      return (completion, reference, rollout) => score(completion, reference, rollout, options);
    },
  };
}

function ownerOf(plugin: Plugin, options: Record<string, unknown>, { name }: TermSpec): unknown {
  try {
    return isRewardClass(plugin) ? new plugin(options) : plugin;
  } catch (error) {
    throw new ConfigError(`${name} failed to load: ${describeError(error)}`);
  }
}

function checkedOptions(schema: AnyReward["options"], term: TermSpec): Record<string, unknown> {
  const where = `${term.name}.options`;
  // The first pass names unknown options; the second applies rules that span several.
  if (schema.def.catchall === undefined) validate(section(schema.shape, "option"), term.options, where);
  return validate(schema, term.options, where);
}
