import { NEWLINE } from "../../util/bytes.js";
import { unlessFails } from "../../util/errors.js";
import { now } from "../../util/time.js";
import { type Call, type CallQueue, encode, type HostedTerm, limitOf, timedOut } from "./calls.js";
import type { HostProcess } from "./process.js";
import { type Driver, MAX_STRIKES, type ProcessLoss, STALL_LIMIT_MS } from "./process-pool.js";
import { type Failure, type Reply, YIELD_MS } from "./protocol.js";

/** Long enough to hide the cost of crossing processes, short enough that results never wait for much. */
const BATCH_MS = 20;
const MAX_BATCH_CALLS = 1024;

/** Makes calls one after another on one process, a batch at a time. The first without a reply is the one running. */
export class SerialDriver implements Driver {
  busy = false;
  readonly #host: HostProcess;
  readonly #calls: CallQueue;
  #unanswered: Call[] = [];
  /** How much of the reply file has been read. It is 0 until the host has begun the batch. */
  #read = 0;
  #stalledMs = 0;
  #startedAt = 0;
  readonly #called = new Set<HostedTerm>();

  constructor(host: HostProcess, calls: CallQueue, onRoom: () => void) {
    this.#host = host;
    this.#calls = calls;
    host.on("lines", () => {
      this.#harvest();
      calls.putBack(this.#unanswered.splice(0));
      this.busy = false;
      onRoom();
    });
  }

  feed(share: number): void {
    if (this.busy) return;
    const batch: Call[] = [];
    for (let expectedMs = 0; expectedMs < BATCH_MS && batch.length < Math.min(share, MAX_BATCH_CALLS); ) {
      const call = this.#calls.next();
      if (call === undefined) break;
      const isFirst = !this.#called.has(call.term) && !batch.some(({ term }) => term === call.term);
      call.firstCallMs = isFirst ? call.term.firstCallMs : 0;
      batch.push(call);
      expectedMs += call.term.expectedMs;
    }
    if (batch.length === 0) return;
    this.busy = true;
    this.#unanswered = batch;
    this.#read = this.#stalledMs = 0;
    this.#startedAt = now();
    this.#host.clearReplyFile();
    this.#host.send(encode(batch, "\n"));
  }

  watch(elapsedMs: number): Failure | undefined {
    this.#stalledMs = this.#harvest() ? 0 : this.#stalledMs + elapsedMs;
    const running = this.#running();
    if (running === undefined) {
      return this.#stalledMs < STALL_LIMIT_MS ? undefined : { failed: "timeout", message: "its process has stalled" };
    }
    // After a call this long the host gives up the rest of its batch, so others can have them now.
    if (this.#stalledMs > 2 * YIELD_MS) this.#calls.putBack(this.#unanswered.splice(1));
    return this.#stalledMs < limitOf(running) ? undefined : timedOut(running);
  }

  recover(loss: ProcessLoss): void {
    // A call that ended just as its time ran out leaves the next one blameless.
    const movedOn = this.#harvest() && loss.failed === "timeout";
    const running = movedOn ? undefined : this.#running();
    const [first, ...rest] = this.#unanswered;
    if (first === undefined) return;
    this.#calls.putBack(rest);
    const inDoubt = running === undefined || (loss.outOfMemory && this.#called.size > 0 && first.strikes === 0);
    if (inDoubt && ++first.strikes < MAX_STRIKES) this.#calls.putBack([first]);
    else this.#calls.fail(first, loss);
  }

  #running(): Call | undefined {
    return this.#read > 0 ? this.#unanswered[0] : undefined;
  }

  /** Settles the calls whose replies are in the reply file, and tells whether there was anything new. */
  #harvest(): boolean {
    if (!this.busy) return false;
    const bytes = this.#host.readReplyFile(this.#read);
    const length = bytes.lastIndexOf(NEWLINE) + 1;
    if (length === 0) return false;
    const list = `[${bytes.toString(undefined, 0, length).trim().replaceAll("\n", ",")}]`;
    const replies = unlessFails((): Reply[] => JSON.parse(list));
    if (replies === undefined || replies.some((reply, index) => reply?.[0] !== this.#unanswered[index]?.id)) {
      // Something else has written to the reply file, so nothing in it can be trusted.
      this.#host.kill();
      return false;
    }
    this.#read += length;
    for (const [index, call] of this.#unanswered.splice(0, replies.length).entries()) {
      const reply = replies[index] as Reply;
      this.#calls.settle(call, reply, this.#startedAt);
      this.#startedAt += reply[1];
      // One that threw may not have loaded anything.
      if (Array.isArray(reply[2]) || reply[1] > call.limitMs) this.#called.add(call.term);
    }
    return true;
  }
}
