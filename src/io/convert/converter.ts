// A thread for the formats that are turned into JSON Lines or made from them, which would hold up the main one.

import { MessageChannel, type MessagePort, Worker } from "node:worker_threads";
import { type Endpoint, type Remote, wrap } from "comlink";
import { inPackage } from "../../util/paths.js";
import type { Conversions } from "./thread.js";

const THREAD_FILE = inPackage("dist/io/convert/thread.js");

/** A folder can hold thousands of small files, and starting a thread takes longer than reading one. */
let idle: Converter | undefined;

/** It serves one file at a time. */
export class Converter {
  readonly #worker: Worker;
  readonly #port: MessagePort;
  readonly #remote: Remote<Conversions>;
  #lost: Error | undefined;
  #onLost = (_error: Error): void => {};

  static take(): Converter {
    const converter = idle ?? new Converter();
    idle = undefined;
    return converter;
  }

  private constructor() {
    const { port1, port2 } = new MessageChannel();
    this.#port = port1;
    this.#remote = wrap(port1 as unknown as Endpoint);
    this.#worker = new Worker(THREAD_FILE, { workerData: port2, transferList: [port2] });
    this.#worker.on("error", (error) => {
      this.#lost = error;
      this.#onLost(error);
    });
    this.#worker.unref();
    port1.unref();
  }

  /** Only a call under way keeps the process alive. */
  async call<Value>(make: (remote: Remote<Conversions>) => Promise<Value>): Promise<Value> {
    if (this.#lost !== undefined) throw this.#lost;
    this.#port.ref();
    try {
      return await new Promise<Value>((resolve, reject) => {
        this.#onLost = reject;
        make(this.#remote).then(resolve, reject);
      });
    } finally {
      this.#port.unref();
    }
  }

  /** For one whose file came to a proper end. */
  giveBack(): void {
    if (idle === undefined) idle = this;
    else this.discard();
  }

  /** A call under way fails. */
  discard(): void {
    this.#lost ??= new Error("the converter was stopped");
    this.#onLost(this.#lost);
    void this.#worker.terminate();
  }
}
