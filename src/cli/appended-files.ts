import { statSync } from "node:fs";
import type { RunSettings } from "../config/settings.js";
import { groupWriter } from "../io/write/output.js";
import { outputFormat } from "../io/write/output-format.js";
import { outputFile, Sink, standardOutput } from "../io/write/sink.js";
import { supportingFiles } from "../pipeline/input.js";
import type { Output } from "../runs/in-memory.js";
import type { PipelineFlags } from "./pipeline-flags.js";

/** The files that a server or a worker writes. They are appended to, so that a restart destroys nothing that was acknowledged. */
export class AppendedFiles {
  readonly sinks: Sink[] = [];
  readonly rejects: Sink | undefined;
  readonly output: Output | undefined;
  #holds = 0;

  constructor({ output, rejects, config }: PipelineFlags, settings: RunSettings) {
    const inUse = supportingFiles(settings, config);
    if (output !== undefined) outputFormat(output, "a server appends to its file");
    const hold = (): (() => void) => {
      this.#holds++;
      return () => void this.#holds--;
    };
    const open = (path: string): Sink => {
      const sink = new Sink(path, path === "-" ? standardOutput() : outputFile(path, inUse, "append"), hold, false);
      if (path !== "-") inUse.push(statSync(path));
      this.sinks.push(sink);
      return sink;
    };
    this.rejects = rejects === undefined ? undefined : open(rejects);
    if (output === undefined) return;
    const write = groupWriter(open(output), settings.output.emit, settings.configHash);
    this.output = { write, isFull: () => this.#holds > 0 };
  }
}
