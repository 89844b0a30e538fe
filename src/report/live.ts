// The report on a server's record. A thread builds it, so that requests for rewards do not wait.

import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Settings } from "../config/settings.js";
import { type Recorder, recordedFiles } from "../io/write/recorder.js";
import { inPackage } from "../util/paths.js";
import type { LiveTask } from "./live-thread.js";

/** How much of the record is recent. */
const RECENT_BYTES = 2 ** 27;
const THREAD_FILE = inPackage("dist/report/live-thread.js");

export class LiveReport {
  readonly #recorder: Recorder;
  readonly #settings: Settings;
  /** The pages that are still to be begun, by run. Whoever asks meanwhile gets the same. */
  readonly #queued = new Map<string | undefined, Promise<Uint8Array | undefined>>();
  #last: Promise<unknown> = Promise.resolve();

  constructor(recorder: Recorder, settings: Settings) {
    this.#recorder = recorder;
    this.#settings = settings;
  }

  /** One is built at a time, so that reloading never takes more than one core. */
  readonly page = (run: string | undefined): Promise<Uint8Array | undefined> => {
    const queued = this.#queued.get(run);
    if (queued !== undefined) return queued;
    const page = this.#last.then(() => this.#build(run));
    this.#queued.set(run, page);
    this.#last = page.catch(() => {});
    return page;
  };

  async #build(run: string | undefined): Promise<Uint8Array | undefined> {
    this.#queued.delete(run);
    await this.#recorder.flush();
    const { folder, leftOut } = this.#recorder;
    const [files, older] = await recordedFiles(folder, RECENT_BYTES);
    if (files.length === 0) return undefined;
    const { plan, group, estimatorName, estimatorOptions } = this.#settings;
    const config = {
      transcript: plan.transcript,
      group: { size: group.size },
      advantage: { ...estimatorOptions, estimator: estimatorName },
    };
    const workerData: LiveTask = { files, isPart: older.length > 0, leftOut, run, config, rubrics: plan.rubrics };
    const thread = new Worker(THREAD_FILE, { workerData });
    const [page] = await once(thread, "message").finally(() => thread.terminate());
    return page;
  }
}
