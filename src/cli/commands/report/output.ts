// Where a report goes. Its file is claimed before any work is done, and gets its name only once it is whole.
import { type Stats, statSync } from "node:fs";
import { isatty } from "node:tty";
import { ClosedPipe, outputFile, Sink } from "../../../io/write/sink.js";
import { StagedFile } from "../../../io/write/staged-file.js";
import { pageOf } from "../../../report/html.js";
import type { Report } from "../../../report/shape.js";
import { ConfigError } from "../../../util/errors.js";
import { print } from "../../terminal.js";
import type { ReportFlags } from "./flags.js";

/** Such a name is a slip, which would replace a run with its report. */
const DATA_FILE = /\.(?:jsonl|ndjson|csv|tsv|parquet|pq|arrows?|feather|ipc|gz|zst)$/i;

export class ReportOutput {
  readonly rejects: Sink | undefined;
  readonly #path: string | undefined;
  readonly #json: boolean;
  readonly #staged: StagedFile | undefined;
  readonly #file: Sink | undefined;

  constructor({ output, json = false, rejects }: ReportFlags, inUse: readonly Stats[]) {
    const path = output === "-" ? undefined : output;
    this.#path = path;
    this.#json = json;
    if (path !== undefined && DATA_FILE.test(path))
      throw new ConfigError(`cannot write ${path}: name an .html or a .json file`);
    this.rejects =
      rejects === undefined ? undefined : new Sink(rejects, outputFile(rejects, inUse), { mayClose: false });
    if (path === undefined) return;
    const taken = rejects === undefined ? inUse : [...inUse, statSync(rejects)];
    this.#staged = StagedFile.open(path, taken);
    this.#file = new Sink(path, this.#staged?.stream ?? outputFile(path, taken));
    // Even a second signal, which exits at once, leaves nothing behind.
    process.once("exit", () => this.#staged?.discard());
  }

  /** Returns what the summary says of it. */
  async write(report: Report): Promise<string | undefined> {
    const path = this.#path;
    if (path === undefined || this.#file === undefined) {
      if (!this.#json && isatty(1)) return "Add -o page.html for the page, with its charts and examples.";
      await print(this.#json ? JSON.stringify(report) : pageOf(report));
      return undefined;
    }
    const isPage = /\.html?$/i.test(path) || !(this.#json || /\.json$/i.test(path));
    this.#file.write(`${isPage ? pageOf(report) : JSON.stringify(report)}\n`);
    await this.#file.close().catch((error) => {
      if (!(error instanceof ClosedPipe)) throw error;
    });
    this.#staged?.commit();
    if (isPage && this.#json) await print(JSON.stringify(report));
    return `Wrote ${path}.`;
  }
}
