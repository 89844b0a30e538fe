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
  onEvent = (_event: JudgeEvent): void => {};
  readonly #log: Log;
  #client: Promise<JudgeClient> | undefined;

  constructor(log: Log) {
    this.#log = log;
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
          onEvent: (event) => this.onEvent(event),
          onFatal: (error) => this.failure.error(error),
        }),
    );
    return this.#client;
  }
}
