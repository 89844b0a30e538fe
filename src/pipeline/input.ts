// What the settings say of reading files.

import { type Stats, statSync } from "node:fs";
import type { Settings } from "../config/settings.js";
import type { ReadOptions } from "../io/read/readers.js";
import type { References } from "../model/plan.js";
import { moduleOf } from "../model/plan.js";
import { unlessFails } from "../util/errors.js";

export function readOptions({ plan, input }: Settings): Omit<ReadOptions, "batchBytes" | "stop"> {
  return { map: plan.map, maxLineBytes: plan.maxLineBytes, maxBlockBytes: input.max_block_bytes };
}

export async function referencesOf(settings: Settings): Promise<References | undefined> {
  const { references } = settings.input;
  if (references === undefined) return undefined;
  return (await import("../io/read/references-file.js")).readReferences(references, readOptions(settings));
}

/** The files that a run reads beside its rollouts: the configuration, the references and the rewards' own. */
export function supportingFiles({ plan, input }: Settings, config: string | undefined): Stats[] {
  const rewards = plan.rubrics.flatMap(({ terms }) => terms.map(({ use }) => moduleOf(use)?.file));
  const paths = [config, input.references, ...plan.plugins, ...rewards].filter((path) => path !== undefined);
  // Whatever reads one says why it cannot.
  return paths.flatMap((path) => unlessFails(() => statSync(path)) ?? []);
}
