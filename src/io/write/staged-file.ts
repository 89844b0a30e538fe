import {
  accessSync,
  constants,
  createWriteStream,
  fstatSync,
  lstatSync,
  openSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
} from "node:fs";
import { dirname, resolve } from "node:path";
import type { Writable } from "node:stream";
import { isSameFile, refuseInUse, whileOpening } from "./sink.js";

/** A file that is written as NAME.partial, and takes its own name only when it is whole. */
export class StagedFile {
  readonly stream: Writable;
  readonly partialPath: string;
  readonly #target: string;
  readonly #stats: Stats;

  /** Gives nothing for a pipe or a device, which has no name to take. */
  static open(path: string, inUse: readonly Stats[]): StagedFile | undefined {
    return whileOpening(path, () => {
      const existing = statSync(path, { throwIfNoEntry: false });
      if (existing?.isFile() === false || /^\/(?:dev\/(?:std|fd\/)|proc\/)/.test(resolve(path))) return undefined;
      refuseInUse(existing, inUse);
      if (existing !== undefined) accessSync(path, constants.W_OK);
      return new StagedFile(behindLinks(path), existing?.mode, inUse);
    });
  }

  private constructor(target: string, mode: number | undefined, inUse: readonly Stats[]) {
    this.#target = target;
    this.partialPath = `${target}.partial`;
    refuseInUse(statSync(this.partialPath, { throwIfNoEntry: false }), inUse, this.partialPath);
    rmSync(this.partialPath, { force: true });
    const fd = openSync(this.partialPath, "wx", mode);
    this.#stats = fstatSync(fd);
    this.stream = createWriteStream("", { fd, flush: true });
  }

  /** For when the stream has closed. */
  commit(): void {
    if (!this.#isOurs()) throw new Error(`${this.partialPath} was removed or replaced, perhaps by another run`);
    renameSync(this.partialPath, this.#target);
  }

  discard(): void {
    if (this.#isOurs()) rmSync(this.partialPath);
  }

  #isOurs(): boolean {
    const stats = statSync(this.partialPath, { throwIfNoEntry: false });
    return stats !== undefined && isSameFile(stats, this.#stats);
  }
}

/** Writing to a link replaces the file that it names, even one that is not there yet. */
function behindLinks(path: string): string {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  return behindLinks(resolve(realpathSync(dirname(path)), readlinkSync(path)));
}
