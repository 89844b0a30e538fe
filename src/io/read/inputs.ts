// Turns the paths on a command line into inputs, failing before any is read.
import {
  accessSync,
  constants,
  createReadStream,
  existsSync,
  fstatSync,
  openSync,
  readdirSync,
  readFileSync,
  type Stats,
  statSync,
} from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { ConfigError, codeOf, messageOf } from "../../util/errors.js";
import { isSameFile } from "../write/sink.js";
import { type ByteInput, fileInput, streamInput } from "./readers.js";

interface OpenedInput extends ByteInput {
  stats: Stats;
}

export const FORMAT_NAMES = "JSON Lines, JSON, CSV, TSV, Arrow or Parquet";
const JSON_LINES = /^[^.].*\.(?:jsonl|ndjson)$/i;
const READABLE = /^[^.].*\.(?:jsonl|ndjson|json|csv|tsv|parquet|pq|arrows?|feather|ipc)(?:\.(?:gz|gzip|zstd?))?$/i;
/** What verifiers and Hugging Face's datasets save beside their records. A cache holds the rows again, transformed. */
const SIDE_FILE = /^(?:(?:metadata|dataset_info|state)\.json|cache-[\da-f]{16}\w*\.arrow)$/;
const DATASET_DICT = "dataset_dict.json";

/** A folder gives its files, less those that are `notRollouts`. */
export function resolveInputs(paths: readonly string[], notRollouts: readonly Stats[] = []): OpenedInput[] {
  if (paths.filter((path) => path === "-").length > 1) throw new ConfigError("standard input (-) is named twice");
  return paths.flatMap((path) => {
    try {
      return path === "-" || path === "/dev/stdin" ? [standardInput()] : inputsAt(path, notRollouts);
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

function inputsAt(path: string, notRollouts: readonly Stats[]): OpenedInput[] {
  const stats = statSync(path);
  accessSync(path, constants.R_OK);
  if (stats.isFile()) return [{ ...fileInput(path), stats }];
  if (!stats.isDirectory()) {
    // As a socket, a named pipe can be given up while it is silent. A blocking read would hold a thread for good.
    const pipe = () => new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false });
    return [{ ...streamInput(path, true, stats.isFIFO() ? pipe : () => createReadStream(path)), stats }];
  }
  if (existsSync(join(path, DATASET_DICT))) return inputsAt(onlySplit(path), notRollouts);
  const inputs = inReadingOrder(readdirSync(path).filter((name) => READABLE.test(name) && !SIDE_FILE.test(name)))
    .flatMap((name) => inputsAt(join(path, name), notRollouts))
    .filter((input) => !notRollouts.some((other) => isSameFile(other, input.stats)));
  if (inputs.length > 0) return inputs;
  const nested = readdirSync(path, { withFileTypes: true }).find(
    (entry) => entry.isDirectory() && entry.name[0] !== ".",
  );
  const advice = nested === undefined ? "" : `; subfolders are skipped, so name them, as in ${join(path, nested.name)}`;
  throw new ConfigError(`the folder ${path} has no files of ${FORMAT_NAMES}${advice}`);
}

/** Reading all the splits of a `DatasetDict` would mix training and test data. */
function onlySplit(folder: string): string {
  const { splits } = JSON.parse(readFileSync(join(folder, DATASET_DICT), "utf8")) as { splits: string[] };
  const [first, ...others] = splits.map((split) => join(folder, split));
  if (first !== undefined && others.length === 0) return first;
  throw new ConfigError(`${folder} is a DatasetDict, so name the splits to read: ${[first, ...others].join(" ")}`);
}

/** Those of a folder's names that can be followed. */
export function jsonLinesFiles(names: readonly string[]): string[] {
  return inReadingOrder(names.filter((name) => JSON_LINES.test(name)));
}

/** In numeric order, so that step 2 comes before step 10. */
function inReadingOrder(names: string[]): string[] {
  return names.sort(new Intl.Collator("en", { numeric: true }).compare);
}
