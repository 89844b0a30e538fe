// Turns the paths on a command line into inputs, failing before any is read.
import {
  accessSync,
  constants,
  createReadStream,
  fstatSync,
  openSync,
  readdirSync,
  type Stats,
  statSync,
} from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { ConfigError, codeOf, messageOf } from "../core/errors.js";
import { type ByteInput, fileInput, streamInput } from "./readers.js";

export interface OpenedInput extends ByteInput {
  stats: Stats;
}

export function resolveInputs(paths: readonly string[]): OpenedInput[] {
  if (paths.filter((path) => path === "-").length > 1) throw new ConfigError("standard input (-) is named twice");
  return paths.flatMap((path) => {
    try {
      return path === "-" || path === "/dev/stdin" ? [standardInput()] : inputsAt(path);
    } catch (error) {
      if (error instanceof ConfigError) throw error;
      throw new ConfigError(`cannot read ${path}: ${codeOf(error) === "ENOENT" ? "no such file" : messageOf(error)}`);
    }
  });
}

function standardInput(): OpenedInput {
  const stats = fstatSync(0);
  const redirectedFile = () => createReadStream("", { fd: 0, highWaterMark: 2 ** 19 });
  return { ...streamInput("stdin", !stats.isFile(), stats.isFile() ? redirectedFile : () => process.stdin), stats };
}

function inputsAt(path: string): OpenedInput[] {
  const stats = statSync(path);
  accessSync(path, constants.R_OK);
  if (stats.isFile()) return [{ ...fileInput(path), stats }];
  if (!stats.isDirectory()) {
    // As a socket, a named pipe can be given up while it is silent. A blocking read would hold a thread for good.
    const pipe = () => new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false });
    return [{ ...streamInput(path, true, stats.isFIFO() ? pipe : () => createReadStream(path)), stats }];
  }
  const names = rolloutFiles(readdirSync(path));
  if (names.length === 0) throw new ConfigError(`the folder ${path} has no .jsonl or .ndjson files`);
  return names.flatMap((name) => inputsAt(join(path, name)));
}

/** Those of a folder's names that are read. In numeric order, so that step 2 comes before step 10. */
export function rolloutFiles(names: readonly string[]): string[] {
  return names
    .filter((name) => /^[^.].*\.(jsonl|ndjson)$/i.test(name))
    .sort(new Intl.Collator("en", { numeric: true }).compare);
}
