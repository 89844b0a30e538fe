// Turns a trainer's own configuration into ours. Nothing past this folder knows a trainer's keys.
import type { z } from "zod";
import { ConfigError } from "../../util/errors.js";
import type { Json, JsonObject } from "../../util/json.js";
import { expand } from "../expand.js";
import { configSchema } from "../schema.js";
import { loongsage } from "./loongsage.js";
import { retrain } from "./retrain.js";
import { Source, type Trainer } from "./source.js";
import { verl } from "./verl.js";

const TRAINERS: Trainer[] = [verl, loongsage, retrain];
/** The first parts of the keys that `--set` takes for a trainer's. */
const TRAINER_KEY = /^\+*(?:custom_reward_function|reward_model|reward|data_sources?|data)[.[]/;

export function isTrainerKey(key: string): boolean {
  return TRAINER_KEY.test(key);
}

/**
 * Expands a configuration, whoever's it is. Of a trainer's, only the reward section counts, and any section that
 * is one of ours. With `rubricsGiven`, even its reward section is passed over.
 */
export function nativeConfig(config: JsonObject, base: string, rubricsGiven: boolean): JsonObject {
  const source = new Source(config, base);
  const trainer = TRAINERS.find(({ recognises }) => recognises(source));
  if (trainer === undefined) return expand(config, base);
  if (config.rubrics !== undefined)
    throw new ConfigError(`there are both rubrics and ${trainer.name}'s reward settings`);

  const ours = Object.entries(configSchema.shape).flatMap(([key, schema]) => {
    const value = expand({ [key]: config[key] }, base)[key];
    return value !== undefined && isMeantForUs(schema, value) ? [[key, value] as const] : [];
  });
  const native: JsonObject = Object.fromEntries(ours);
  if (rubricsGiven) return native;
  const plugins = Array.isArray(native.plugins) ? native.plugins.map(String) : [];
  const rubrics = trainer.rubrics(source, plugins);
  return expand({ ...native, rubrics }, base);
}

export function isTrainerConfig(config: JsonObject): boolean {
  return TRAINERS.some(({ recognises }) => recognises(new Source(config, "")));
}

/** A trainer may have a section of the same name as ours. One that has any of our keys is ours, faults and all. */
function isMeantForUs(schema: z.ZodType, value: Json): boolean {
  const isForeign = (issue: z.core.$ZodIssue): boolean =>
    issue.path.length === 0 &&
    (issue.code === "invalid_type" ||
      (issue.code === "unrecognized_keys" && issue.keys.length === Object.keys(value ?? {}).length));
  return !schema.safeParse(value).error?.issues.some(isForeign);
}
