// Where a run's rows and rejections go.

import { fstatSync, type Stats, statSync } from "node:fs";
import type { Writable } from "node:stream";
import { type OutputFormat, outputFormat } from "../io/write/output-format.js";
import { outputFile, Sink, standardOutput } from "../io/write/sink.js";
import { StagedFile } from "../io/write/staged-file.js";
import type { Credits } from "../pipeline/credits.js";
import type { PipelineFlags } from "./pipeline-flags.js";

export interface SinkOptions {
  /** The files that no sink may overwrite. */
  inUse: readonly Stats[];
  /** Whether rows appear under the name of `-o` as they come. */
  live: boolean;
  emit: "rows" | "groups";
  credits: Credits;
}

interface Sinks {
  rows: Sink;
  rejects: Sink | undefined;
  /** The file of rows, if it takes its name only once the run has finished. */
  staged: StagedFile | undefined;
  written: Stats[];
}

export async function openSinks(flags: PipelineFlags, { inUse, live, emit, credits }: SinkOptions): Promise<Sinks> {
  const path = flags.output === "-" ? undefined : flags.output;
  const onlyLines = live ? "--follow writes as it goes" : emit === "groups" ? "a table has no groups" : undefined;
  const format = path === undefined ? "lines" : outputFormat(path, onlyLines);
  const onChange = credits.holdWhile;
  const written = path === undefined ? [fstatSync(1)] : [];
  const open = (file: string): Writable => {
    const stream = outputFile(file, [...inUse, ...written]);
    written.push(statSync(file));
    return stream;
  };
  const rejects =
    flags.rejects === undefined
      ? undefined
      : new Sink(flags.rejects, open(flags.rejects), { onChange, mayClose: false });
  const staged = path === undefined || live ? undefined : StagedFile.open(path, [...inUse, ...written]);
  const stream = path === undefined ? standardOutput() : await encoded(format, staged?.stream ?? open(path));
  const rows = new Sink(path ?? "standard output", stream, { onChange });
  return { rows, rejects, staged, written: [...written, fstatSync(2)] };
}

async function encoded(format: OutputFormat, file: Writable): Promise<Writable> {
  return format === "lines" ? file : (await import("../io/write/table-stream.js")).tableStream(format, file);
}
