import { now } from "../core/clock.js";
import { type Call, type Calls, encode, limitOf, timedOut } from "./calls.js";
import { type Driver, type Loss, MAX_STRIKES, STALL_LIMIT_MS } from "./lane.js";
import type { HostProcess } from "./process.js";
import type { Failure, Reply } from "./protocol.js";

/** Makes many calls at once on one process's event loop. The host times them out, unless one blocks the loop. */
export class ConcurrentDriver implements Driver {
  readonly #host: HostProcess;
  readonly #calls: Calls;
  readonly #running = new Map<number, Call>();
  /** A call that may be what ended a process. It runs with no other, so that the next loss can only be its own. */
  #suspect: Call | undefined;
  #mark = "";
  #stalledMs = 0;

  constructor(host: HostProcess, calls: Calls, onRoom: () => void) {
    this.#host = host;
    this.#calls = calls;
    host.onLines = (lines) => {
      for (const line of lines) {
        const reply: Reply = JSON.parse(line);
        const call = this.#running.get(reply[0]) as Call;
        this.#running.delete(call.id);
        call.term.running--;
        if (call === this.#suspect) this.#suspect = undefined;
        calls.settle(call, reply, now() - reply[1]);
      }
      onRoom();
    };
  }

  get busy(): boolean {
    return this.#running.size > 0;
  }

  feed(): void {
    const sent: Call[] = [];
    if (!this.busy) this.#stalledMs = 0;
    while (this.#suspect === undefined) {
      const call = this.#calls.next(({ running, concurrency }) => running < concurrency);
      if (call === undefined) break;
      if (call.strikes >= MAX_STRIKES && this.busy) {
        this.#calls.putBack([call]);
        break;
      }
      if (call.strikes >= MAX_STRIKES) this.#suspect = call;
      this.#running.set(call.id, call);
      call.term.running++;
      sent.push(call);
    }
    if (sent.length > 0) this.#host.send(encode(sent, ""));
  }

  watch(elapsedMs: number): Failure | undefined {
    const mark = this.#host.readJournal(0).toString();
    this.#stalledMs = mark === this.#mark ? this.#stalledMs + elapsedMs : 0;
    this.#mark = mark;
    const blocking = this.#marked() ?? this.#suspect;
    if (this.#stalledMs < (blocking === undefined ? STALL_LIMIT_MS : Math.max(limitOf(blocking), 100)))
      return undefined;
    return blocking === undefined ? { failed: "timeout", message: "its process has stalled" } : timedOut(blocking);
  }

  recover(loss: Loss): void {
    if (loss.failed !== "timeout") this.#mark = this.#host.readJournal(0).toString();
    const marked = this.#marked();
    // Only a blocked loop proves who did it. A crash may have come from any call's thread.
    const guilty = this.#suspect ?? (loss.failed === "timeout" ? marked : undefined);
    const others = [...this.#running.values()].filter((call) => call !== guilty);
    for (const { term } of this.#running.values()) term.running--;
    if (guilty === undefined) {
      for (const call of marked === undefined ? others : [marked]) call.strikes += marked ? MAX_STRIKES : 1;
    }
    this.#calls.putBack(others.sort((a, b) => b.strikes - a.strikes));
    if (guilty !== undefined) this.#calls.fail(guilty, loss);
  }

  #marked(): Call | undefined {
    return this.#running.get(Number(this.#mark.split(" ")[1]));
  }
}
