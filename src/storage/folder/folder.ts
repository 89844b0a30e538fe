// A state folder: a manifest that says what it holds, and an LMDB file.
import { existsSync, mkdirSync, readFileSync, renameSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { open, type RootDatabase } from "lmdb";
import type { RunSettings } from "../../config/settings.js";
import { ConfigError, messageOf } from "../../util/errors.js";
import type { Log } from "../../util/log.js";
import {
  FORMAT_VERSION,
  type Manifest,
  manifestOf,
  obstacleIn,
  otherRewards,
  unknownFormat,
} from "../journal/manifest.js";

/** A run has one value of the kind `run`, with the number 0. */
export type KeyKind = "run" | "entry" | "note" | "archive" | "groups";
export type Key = [kind: KeyKind, run: string, number: number];
export type Database = RootDatabase<Buffer, Key>;

const MANIFEST = "rollscore.json";
/** Input is refused this long before the disk is full, so that what was accepted has room for its results. */
const RESERVE_BYTES = 64 * 2 ** 20;

export class Folder {
  readonly path: string;
  readonly database: Database;

  /** Throws a `ConfigError` if this process must not use it. */
  constructor(path: string, settings: RunSettings, log: Log) {
    this.path = path;
    try {
      mkdirSync(path, { recursive: true });
      const found = readManifest(path);
      // Without the overlap, a write resolves only once it is on the disk. Batching by turn would leave a failed commit
      // as an unhandled rejection.
      this.database = open({
        path,
        noSubdir: false,
        encoding: "binary",
        overlappingSync: false,
        eventTurnBatching: false,
      });
      this.#requireSoleUse();
      const ours = manifestOf(settings);
      if (found?.storage_hash === ours.storage_hash) return;
      if (found !== undefined && this.#keys("entry").length > 0) {
        const obstacle = obstacleIn(found, settings);
        if (obstacle !== undefined) {
          throw new Error(
            `its open groups were begun with ${obstacle}. Let them finish under that, or use another folder`,
          );
        }
        log.warn(
          `the open groups in ${path} were begun with ${otherRewards(found, settings)}, so they are scored again`,
        );
      }
      writeFileSync(join(path, `${MANIFEST}.new`), `${JSON.stringify(ours)}\n`, { flush: true });
      renameSync(join(path, `${MANIFEST}.new`), join(path, MANIFEST));
    } catch (error) {
      throw new ConfigError(`cannot use the state in ${path}: ${messageOf(error)}`);
    }
  }

  get runs(): string[] {
    return this.#keys("run").map(([, run]) => run);
  }

  hasRoomFor(bytes: number): boolean {
    const { bavail, bsize, blocks } = statfsSync(this.path);
    const needed = Math.min(RESERVE_BYTES, (blocks * bsize) / 4) + 2 * bytes;
    return bavail * bsize >= needed || bavail * bsize + this.#reusableBytes() >= needed;
  }

  #keys(kind: KeyKind): Key[] {
    const [start, end] = [[kind], [`${kind} `]] as unknown as [Key, Key];
    return [...this.database.getKeys({ start, end })];
  }

  /** The file never shrinks. Half of its free pages are counted, since they may be scattered. */
  #reusableBytes(): number {
    const stats = this.database.getStats() as Record<string, number>;
    const {
      pageSize = 0,
      lastPageNumber = 0,
      treeBranchPageCount = 0,
      treeLeafPageCount = 0,
      overflowPages = 0,
    } = stats;
    return ((lastPageNumber - treeBranchPageCount - treeLeafPageCount - overflowPages) * pageSize) / 2;
  }

  /** LMDB lists the processes that have read, and knows by the system's file locks which of them are alive. */
  #requireSoleUse(): void {
    this.#keys("run");
    this.database.readerCheck();
    const pids = [...this.database.readerList().matchAll(/^ *(\d+) /gm)].map(([, pid]) => Number(pid));
    const other = pids.find((pid) => pid !== process.pid);
    if (other !== undefined) throw new Error(`another server is using it (process ${other})`);
  }
}

function readManifest(path: string): Manifest | undefined {
  if (!existsSync(join(path, MANIFEST))) return undefined;
  const manifest: Manifest = JSON.parse(readFileSync(join(path, MANIFEST), "utf8"));
  if (manifest.format === FORMAT_VERSION) return manifest;
  throw new Error(unknownFormat(manifest));
}
