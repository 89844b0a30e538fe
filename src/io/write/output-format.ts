// What the name given to -o asks for.
import { ConfigError } from "../../util/errors.js";

export type OutputFormat = "lines" | TableFormat;

const TABLES: [RegExp, TableFormat][] = [
  [/\.(?:parquet|pq)$/i, "parquet"],
  [/\.(?:arrow|feather|ipc)$/i, "arrow-file"],
  [/\.arrows$/i, "arrow-stream"],
];
/** JSON Lines under such a name would mislead whoever opens it. */
const UNWRITTEN = /\.(?:csv|tsv|xlsx?|gz|gzip|zst|zstd|bz2|xz|zip)$/i;

/** `onlyLines` says why the output cannot be a table, if it cannot. */
export function outputFormat(path: string, onlyLines?: string): OutputFormat {
  if (UNWRITTEN.test(path)) throw new ConfigError(`cannot write ${path}: name a .jsonl, .parquet or .arrow file`);
  const table = TABLES.find(([name]) => name.test(path))?.[1];
  if (table === undefined) return "lines";
  if (onlyLines !== undefined) throw new ConfigError(`cannot write ${path}: ${onlyLines}, so name a .jsonl file`);
  return table;
}

export type TableFormat = "arrow-file" | "arrow-stream" | "parquet";

/** Each call returns the bytes that come next in the file. */
export interface TableEncoder<Rows = Uint8Array> {
  add(rows: Rows): Uint8Array[];
  end(): Uint8Array[];
}
