import { statSync } from "node:fs";
import type { RunSettings } from "../config/settings.js";
import { groupWriter } from "../io/write/output.js";
import { outputFormat } from "../io/write/output-format.js";
import { outputFile, Sink, standardOutput } from "../io/write/sink.js";
import { supportingFiles } from "../pipeline/input.js";
import type { Output } from "../runs/in-memory.js";
import type { PipelineFlags } from "./pipeline-flags.js";

/** The files of a server or a worker. It appends, so that a restart destroys nothing that was acknowledged. */
export class AppendedFiles {
  readonly sinks: Sink[] = [];
  readonly rejects: Sink | undefined;
  readonly output: Output | undefined;

  constructor({ output, rejects, config }: PipelineFlags, settings: RunSettings) {
    const inUse = supportingFiles(settings, config);
    if (output !== undefined) outputFormat(output, "a server appends to its file");
    const open = (path: string): Sink => {
      const sink = new Sink(path, path === "-" ? standardOutput() : outputFile(path, inUse, "append"), {
        mayClose: false,
      });
      if (path !== "-") inUse.push(statSync(path));
      this.sinks.push(sink);
      return sink;
    };
    this.rejects = rejects === undefined ? undefined : open(rejects);
    if (output === undefined) return;
    const write = groupWriter(open(output), settings.output.emit, settings.configHash);
    this.output = { write, isFull: () => this.sinks.some(({ isFull }) => isFull) };
  }
}
