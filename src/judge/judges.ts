import { ReplaySubject } from "rxjs";
import type { JudgeEvent } from "../model/judging.js";
import { messageOf } from "../util/errors.js";
import type { Log } from "../util/log.js";
import type { JudgeReply, JudgeRequest } from "./ask.js";
import type { JudgeClient } from "./client.js";
import type { JudgeSettings } from "./settings.js";

/** The judge's client, which is loaded by its first use since most runs have none. */
export class Judges {
  /** Errors if no request can work. It never emits. */
  readonly failure = new ReplaySubject<never>();
  readonly #log: Log;
  readonly #onEvent: (event: JudgeEvent) => void;
  #client: Promise<JudgeClient> | undefined;

  constructor(log: Log, onEvent: (event: JudgeEvent) => void) {
    this.#log = log;
    this.#onEvent = onEvent;
  }

  async expect(settings: JudgeSettings): Promise<void> {
    (await this.#loaded()).expect(settings);
  }

  async ask(request: JudgeRequest, term: string): Promise<JudgeReply> {
    const client = await this.#loaded();
    return client.ask(request, term).catch((error) => ({ code: "unavailable", message: messageOf(error) }));
  }

  async close(): Promise<void> {
    await (await this.#client)?.close();
  }

  #loaded(): Promise<JudgeClient> {
    this.#client ??= import("./client.js").then(
      ({ JudgeClient }) =>
        new JudgeClient({
          log: this.#log,
          onEvent: this.#onEvent,
          onFatal: (error) => this.failure.error(error),
        }),
    );
    return this.#client;
  }
}
