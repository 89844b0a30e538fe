// Follows growing files, and folders that step files are dropped into. It polls, since change notifications do not
// cross a network file system.

import type { Stats } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Batch, Refused } from "../../model/batch.js";
import type { Layout } from "../../model/layout.js";
import { asBuffer } from "../../util/bytes.js";
import type { Log } from "../../util/log.js";
import { SharedBuffers } from "../read/buffers.js";
import type { BatchInput, CutOptions } from "../read/readers.js";
import { signatureOf } from "../read/recognise.js";
import { lineBatches } from "../text/json-lines.js";
import { FollowedFile, type Growth } from "./followed-file.js";
import { identityOf, type Listed, list } from "./listing.js";

interface FollowOptions {
  /** The run's own output files. */
  written: readonly Stats[];
  settleMs: number;
  log: Log;
}

const NO_RECORDS: Layout = { format: "json", ends: [] };
const POLL_MS = 100;
/** A large folder is listed less often, so that listing takes at most about a tenth of the time. */
const REST_PER_LISTING = 10;
const MAX_REST_MS = 5000;
/** The files read last stay open, so that lines written just before a rotation are not lost. */
const MAX_OPEN_FILES = 16;
/** How far the clock that stamps the files is allowed to be behind ours. */
const CLOCK_SKEW_MS = 60_000;
/** A signal often comes right after the trainer's last step, so reading goes on for a while. A backlog is left. */
const DRAIN_MS = 10_000;
const DRAIN_BYTES = 2 ** 27;

export function followInput(paths: readonly string[], options: FollowOptions): BatchInput {
  return { name: paths.join(", "), live: true, batches: (cut) => new Follower(paths, options, cut).batches() };
}

class Follower {
  readonly #paths: readonly string[];
  readonly #options: FollowOptions;
  readonly #cut: CutOptions;
  readonly #buffers = new SharedBuffers();
  /** In reading order: those that have gone, then those that are listed. */
  #files: FollowedFile[] = [];
  /** Least recently read first. */
  readonly #open = new Set<FollowedFile>();
  #position = 0;
  #drain: { until: number; bytes: number } | undefined;

  constructor(paths: readonly string[], options: FollowOptions, cut: CutOptions) {
    this.#paths = paths;
    this.#options = options;
    this.#cut = cut;
  }

  async *batches(): AsyncGenerator<Batch | Refused> {
    const { stop } = this.#cut;
    try {
      for (let first = true, last = false; !last; first = false) {
        last = stop.aborted;
        const started = performance.now();
        await this.#track(await list(this.#paths, this.#options.written), first);
        const rest = Math.min(REST_PER_LISTING * (performance.now() - started), MAX_REST_MS);
        for (const file of this.#files.filter(({ due }) => due)) {
          yield* this.#read(file);
          if (!this.#drained()) continue;
          this.#options.log.warn(`stopped at ${file.path}, without reading what follows`);
          return;
        }
        await sleep(Math.max(POLL_MS, rest), undefined, { signal: stop }).catch(() => {});
      }
      for (const file of this.#files) file.reportHalfLine();
    } finally {
      await Promise.all([...this.#open].map((file) => file.close()));
    }
  }

  /** Works out which listed files are known ones, under whatever name. */
  async #track(listing: Map<string, Listed>, first: boolean): Promise<void> {
    const known = new Map<string, FollowedFile>();
    const displaced: FollowedFile[] = [];
    for (const file of this.#files) {
      const listed = listing.get(file.path);
      if (!file.gone && listed !== undefined && identityOf(listed.stats) === file.identity) known.set(file.path, file);
      else displaced.push(file);
    }

    const unknown = [...listing.values()].filter(({ path }) => !known.has(path));
    const byIdentity = new Map(unknown.map((listed) => [identityOf(listed.stats), listed]));
    for (const file of displaced) {
      const heir = byIdentity.get(file.identity) ?? listing.get(file.path);
      if (heir !== undefined && !known.has(heir.path) && (await file.moveTo(heir))) known.set(heir.path, file);
      else {
        if (!file.gone && listing.has(file.path))
          this.#options.log.warn(`${file.path} was replaced; reading the new file from its start`);
        file.lose();
      }
    }

    const { settleMs, log } = this.#options;
    const fileOptions = { settleMs, log, maxLineBytes: this.#cut.maxLineBytes };
    this.#files = displaced.filter(({ gone }) => gone);
    for (const listed of listing.values()) {
      const finished = first && Date.now() - listed.stats.mtimeMs > settleMs + CLOCK_SKEW_MS;
      const file = known.get(listed.path) ?? new FollowedFile(listed, finished, fileOptions);
      file.see(listed.stats);
      this.#files.push(file);
    }
  }

  async *#read(file: FollowedFile): AsyncGenerator<Batch | Refused> {
    if (!file.gone) await this.#keepOpen(file);
    const finished = file.gone && file.quiet;
    for await (const growth of file.growth()) yield* this.#batchesOf(growth);
    if (!finished || !file.quiet) return;
    for (const growth of file.leave()) yield* this.#batchesOf(growth);
    this.#files.splice(this.#files.indexOf(file), 1);
    this.#open.delete(file);
    await file.close();
  }

  async #keepOpen(file: FollowedFile): Promise<void> {
    this.#open.delete(file);
    this.#open.add(file);
    const [oldest] = this.#open;
    if (oldest === undefined || this.#open.size <= MAX_OPEN_FILES) return;
    this.#open.delete(oldest);
    await oldest.close();
  }

  async *#batchesOf({ name, stretch, stepFile }: Growth): AsyncGenerator<Batch | Refused> {
    if (stretch === undefined) {
      // The news travels as a batch of no lines, which keeps it in order with the file's rollouts.
      const lines = {
        bytes: new Uint8Array(),
        layout: NO_RECORDS,
        file: name,
        firstLine: 1,
        firstPosition: this.#position,
        stepFile,
      };
      yield { type: "batch", lines, release: () => {} };
      return;
    }
    let atStart = stretch.firstLine === 1;
    const read = async (into: Uint8Array): Promise<number> => {
      const length = this.#drained() ? 0 : await stretch.read(into);
      if (this.#drain !== undefined) this.#drain.bytes += length;
      const format = atStart ? signatureOf(asBuffer(into.subarray(0, length))) : undefined;
      if (format !== undefined) throw new Error(`${name} is ${format}, but --follow reads JSON Lines in UTF-8`);
      atStart = false;
      return length;
    };
    const cutting = { name, live: true, options: this.#cut, buffers: this.#buffers, position: this.#position };
    for await (const item of lineBatches({ ...stretch, read }, cutting)) {
      yield item.type === "batch" ? { ...item, lines: { ...item.lines, stepFile } } : item;
    }
    this.#position = cutting.position;
  }

  #drained(): boolean {
    if (!this.#cut.stop.aborted) return false;
    this.#drain ??= { until: performance.now() + DRAIN_MS, bytes: 0 };
    return performance.now() > this.#drain.until || this.#drain.bytes > DRAIN_BYTES;
  }
}
