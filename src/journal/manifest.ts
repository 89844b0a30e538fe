import { type Settings, storageHash } from "../config/settings.js";

/** Covers entries, notes, the rows and drafts in them, receipts, fingerprints, and where each is stored. */
export const FORMAT_VERSION = 1;

/** Says how stored records must be read. */
export interface Manifest {
  format: number;
  config_hash: string;
  storage_hash: string;
}

export function manifestOf(settings: Settings): Manifest {
  return { format: FORMAT_VERSION, config_hash: settings.configHash, storage_hash: storageHash(settings) };
}

export function unknownFormat({ format }: Manifest): string {
  return `it has format ${format}, and this rollscore reads format ${FORMAT_VERSION}; upgrade rollscore`;
}

export function changedOver(found: Manifest, ours: Manifest): string {
  return found.config_hash === ours.config_hash
    ? "other values of --map, --keep, --drop-flat, --max-line-bytes or --references"
    : `another rubric, estimator or group size (configuration hash ${found.config_hash}; this one is ${ours.config_hash})`;
}
