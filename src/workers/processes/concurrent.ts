import { now } from "../../util/time.js";
import { type Call, type CallQueue, encode, type HostedTerm, limitOf, timedOut } from "./calls.js";
import type { Snapshot } from "./crowding.js";
import type { HostProcess } from "./process.js";
import { type Driver, MAX_STRIKES, type ProcessLoss, STALL_LIMIT_MS } from "./process-pool.js";
import type { Failure, Reply } from "./protocol.js";

interface Sent {
  call: Call;
  crowd: Snapshot;
}

/** Makes many calls at once on one process's event loop. The host times them out, unless one blocks the loop. */
export class ConcurrentDriver implements Driver {
  readonly #host: HostProcess;
  readonly #calls: CallQueue;
  readonly #running = new Map<number, Sent>();
  /** A call that may be what ended a process. It runs with no other, so that the next loss can only be its own. */
  #suspect: Call | undefined;
  readonly #answered = new Set<HostedTerm>();
  #spoiled = false;
  #mark = "";
  #stalledMs = 0;

  constructor(host: HostProcess, calls: CallQueue, onRoom: () => void) {
    this.#host = host;
    this.#calls = calls;
    host.on("lines", (lines) => {
      const replies = lines.map((line): Reply => JSON.parse(line));
      this.#spoiled ||= replies.some(([, , results]) => !Array.isArray(results) && results.spoiled);
      for (const reply of replies) {
        const { call, crowd } = this.#running.get(reply[0]) as Sent;
        const [, tookMs, results] = reply;
        this.#running.delete(call.id);
        call.term.running--;
        if (call === this.#suspect) this.#suspect = undefined;
        const failure = Array.isArray(results) ? undefined : results;
        if (failure === undefined) this.#answered.add(call.term);
        if (failure?.failed !== "timeout") call.term.crowding.answered(tookMs / limitOf(call));
        else if (this.#mayHaveQueued(call, failure, crowd)) {
          calls.putBack([call]);
          continue;
        }
        calls.settle(call, reply, now() - tookMs);
      }
      onRoom();
    });
  }

  get busy(): boolean {
    return this.#running.size > 0 || this.#spoiled;
  }

  feed(): void {
    const sent: Call[] = [];
    if (!this.busy) this.#stalledMs = 0;
    while (this.#suspect === undefined && !this.#spoiled) {
      const call = this.#calls.next(({ running, crowding }) => running < crowding.limit);
      if (call === undefined) break;
      if (call.strikes >= MAX_STRIKES && this.busy) {
        this.#calls.putBack([call]);
        break;
      }
      if (call.strikes >= MAX_STRIKES) this.#suspect = call;
      // All that come before the first answer may be waiting for the same load.
      call.firstCallMs = this.#answered.has(call.term) ? 0 : call.term.firstCallMs;
      this.#running.set(call.id, { call, crowd: call.term.crowding.snapshot() });
      call.term.running++;
      sent.push(call);
    }
    if (sent.length > 0) this.#host.send(encode(sent, ""));
  }

  watch(elapsedMs: number): Failure | undefined {
    // Its other calls may finish first, since they would have to be made again.
    if (this.#spoiled && this.#running.size === 0)
      return { failed: "timeout", message: "a call left a thread running" };
    const mark = this.#host.readReplyFile(0).toString();
    this.#stalledMs = mark === this.#mark ? this.#stalledMs + elapsedMs : 0;
    this.#mark = mark;
    const blocking = this.#marked() ?? this.#suspect;
    if (this.#stalledMs < (blocking === undefined ? STALL_LIMIT_MS : Math.max(limitOf(blocking), 100)))
      return undefined;
    return blocking === undefined ? { failed: "timeout", message: "its process has stalled" } : timedOut(blocking);
  }

  recover(loss: ProcessLoss): void {
    if (loss.failed !== "timeout") this.#mark = this.#host.readReplyFile(0).toString();
    const marked = this.#marked();
    // Only a blocked loop proves who did it. A crash may have come from any call's thread.
    const guilty = this.#suspect ?? (loss.failed === "timeout" ? marked : undefined);
    const running = [...this.#running.values()].map(({ call }) => call);
    const others = running.filter((call) => call !== guilty);
    for (const { term } of running) term.running--;
    if (guilty === undefined) {
      for (const call of marked === undefined ? others : [marked]) call.strikes += marked ? MAX_STRIKES : 1;
    }
    this.#calls.putBack(others.sort((a, b) => b.strikes - a.strikes));
    if (guilty !== undefined) this.#calls.fail(guilty, loss);
  }

  /** Behind another call's stuck thread, or behind the function's own limit. */
  #mayHaveQueued(call: Call, { spoiled }: Failure, crowd: Snapshot): boolean {
    if (this.#spoiled && !spoiled) return true;
    return call.term.crowding.explains(crowd) && ++call.strikes < MAX_STRIKES;
  }

  #marked(): Call | undefined {
    return this.#running.get(Number(this.#mark.split(" ")[1]))?.call;
  }
}
