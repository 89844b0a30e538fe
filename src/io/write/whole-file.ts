import { existsSync, type Stats, statSync } from "node:fs";
import { ClosedPipe, outputFile, Sink } from "./sink.js";
import { StagedFile } from "./staged-file.js";

/** A file that is claimed before any work is done, and gets its name only once it is whole. */
export class WholeFile extends Sink {
  readonly #staged: StagedFile | undefined;

  /** It joins the files that are `inUse`. */
  constructor(path: string, inUse: Stats[]) {
    const staged = StagedFile.open(path, inUse);
    super(path, staged?.stream ?? outputFile(path, inUse));
    this.#staged = staged;
    inUse.push(...[path, staged?.partialPath ?? path].filter(existsSync).map((name) => statSync(name)));
    // Even a second signal, which exits at once, leaves nothing behind.
    process.once("exit", () => staged?.discard());
  }

  override async close(): Promise<void> {
    await super.close().catch((error) => {
      if (!(error instanceof ClosedPipe)) throw error;
    });
    this.#staged?.commit();
  }
}
