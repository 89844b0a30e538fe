// Which files the followed paths stand for at this moment.
import { accessSync, constants, readdirSync, type Stats, statSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { ConfigError, codeOf, messageOf } from "../../util/errors.js";
import type { Log } from "../../util/log.js";
import { jsonLinesFiles } from "../read/inputs.js";

export interface Listed {
  path: string;
  stats: Stats;
  inFolder: boolean;
}

const TEMPORARY = /\.(tmp|temp|part|partial)\.[a-z]+$/i;
const STATS_AT_ONCE = 64;

/** Fails on a path that can never be followed, and returns the files that already hold input. */
export function checkFollowable(paths: readonly string[], log: Log): Stats[] {
  if (paths.length === 0 || paths.includes("-")) {
    throw new ConfigError("--follow needs a file or folder; standard input is read until it ends without it");
  }
  return paths.flatMap((path) => {
    try {
      const stats = statSync(path);
      accessSync(path, constants.R_OK);
      if (stats.isFile()) return [stats];
      if (stats.isDirectory()) {
        const names = jsonLinesFiles(readdirSync(path));
        const files = names.flatMap((name) => statSync(join(path, name), { throwIfNoEntry: false }) ?? []);
        return files.filter(({ size }) => size > 0);
      }
      throw new Error("it is neither a file nor a folder; a pipe needs no --follow");
    } catch (error) {
      if (codeOf(error) !== "ENOENT") throw new ConfigError(`cannot follow ${path}: ${messageOf(error)}`);
      log.warn(`${path} does not exist yet; waiting for it`);
      return [];
    }
  });
}

/** In reading order. It leaves out the run's own output, which would otherwise be read back. */
export async function list(paths: readonly string[], written: readonly Stats[]): Promise<Map<string, Listed>> {
  const listed = new Map<string, Listed>();
  const isWritten = (stats: Stats): boolean => written.some((other) => identityOf(other) === identityOf(stats));
  for (const path of paths) {
    const stats = await unlessGone(stat(path));
    if (stats?.isFile()) {
      if (isWritten(stats)) throw new ConfigError(`cannot follow ${path}: this run writes to it`);
      listed.set(path, { path, stats, inFolder: false });
    } else if (stats?.isDirectory()) {
      for (const file of await filesIn(path)) if (!isWritten(file.stats)) listed.set(file.path, file);
    }
  }
  return listed;
}

async function filesIn(folder: string): Promise<Listed[]> {
  const names = jsonLinesFiles((await unlessGone(readdir(folder))) ?? []).filter((name) => !TEMPORARY.test(name));
  const look = async (name: string): Promise<Listed[]> => {
    const path = join(folder, name);
    const stats = await unlessGone(stat(path));
    return stats?.isFile() ? [{ path, stats, inFolder: true }] : [];
  };
  const files: Listed[] = [];
  for (let at = 0; at < names.length; at += STATS_AT_ONCE) {
    files.push(...(await Promise.all(names.slice(at, at + STATS_AT_ONCE).map(look))).flat());
  }
  return files;
}

export function identityOf({ dev, ino }: Stats): string {
  return `${dev}:${ino}`;
}

/** A file can go at any moment. NFS says ESTALE of one that another machine removed. */
export async function unlessGone<Value>(pending: Promise<Value>): Promise<Value | undefined> {
  try {
    return await pending;
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ESTALE") return undefined;
    throw error;
  }
}
