import { readFileSync, statSync } from "node:fs";
import { digest, groupingHash } from "../../config/hash.js";
import type { RunSettings, Settings } from "../../config/settings.js";
import { resolveInputs } from "../../io/read/inputs.js";
import { hashValue } from "../../util/hash.js";

/** Covers entries, checkpoints, the rows in them, idempotency keys, fingerprints, and where each is stored. */
export const FORMAT_VERSION = 1;

/** Says how stored records must be read. */
export interface Manifest {
  format: number;
  config_hash: string;
  storage_hash: string;
  /** Format 1 does not require these two. */
  grouping_hash?: string;
  tasks?: string[];
}

export function manifestOf(settings: RunSettings): Manifest {
  const { configHash } = settings;
  return {
    format: FORMAT_VERSION,
    config_hash: configHash,
    storage_hash: storageHash(configHash, settings),
    grouping_hash: groupingHash(settings),
    tasks: settings.plan.rubrics.map(({ task }) => task),
  };
}

export function unknownFormat({ format }: Manifest): string {
  return `it has format ${format}, and this rollscore reads format ${FORMAT_VERSION}; upgrade rollscore`;
}

/** What keeps this run from going on with open groups that were stored under `found`. Other rewards do not. */
export function obstacleIn(found: Manifest, ours: RunSettings): string | undefined {
  const { grouping_hash, tasks = [] } = manifestOf(ours);
  if (storageHash(found.config_hash, ours) !== found.storage_hash) {
    return "other values of --map, --keep, --drop-flat, --max-line-bytes or --references";
  }
  if ((found.grouping_hash ?? grouping_hash) !== grouping_hash) return "another estimator or group size";
  const dropped = tasks.includes("default") ? undefined : found.tasks?.find((task) => !tasks.includes(task));
  return dropped && `a rubric for "${dropped}", which is now missing`;
}

export function otherRewards(found: Manifest, { configHash }: RunSettings): string {
  return `other rewards (configuration hash ${found.config_hash}; this one is ${configHash})`;
}

/** A configuration's hash, with all else that must stay the same while rollouts are stored. */
export function storageHash(configHash: string, { plan, input, output }: Settings): string {
  const references = input.references === undefined ? [] : contentHashes(input.references);
  const drops = [output.drop_flat, ...(output.pass_rate ?? [])];
  return hashValue([configHash, plan.map, plan.maxLineBytes, plan.keep, ...drops, ...references]);
}

function contentHashes(path: string): string[] {
  const stats = statSync(path);
  // A pipe has been read already, and cannot be again.
  if (!stats.isFile() && !stats.isDirectory()) return [path];
  return resolveInputs([path]).map((file) => digest(readFileSync(file.name)));
}
