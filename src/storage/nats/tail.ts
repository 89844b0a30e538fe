import { setTimeout as sleep } from "node:timers/promises";
import type { ConsumerMessages, JsMsg } from "@nats-io/jetstream";
import { asBuffer } from "../../util/bytes.js";
import { EPOCH_HEADER } from "./broker.js";
import { PART_HEADER, type Subject } from "./subject.js";

export interface Value {
  /** The sequence numbers of its messages, and of the last. */
  messages: number[];
  sequence: number;
  bytes: Buffer;
  /** Of the lone server that stored it, if one did. */
  epoch: string;
}

/** Not a limit in bytes: when the server refuses a pull for its size, the client waits for heartbeats to be missed. */
const AHEAD_MESSAGES = 16;
const HEARTBEAT_MS = 2000;
const RETRY_MS = 250;
/** After this, the writer of a value whose parts have not all come is taken to have died. */
const PARTS_MS = 10 * 60_000;

/**
 * Reads a subject's values in order, from the oldest, for as long as they come. Nothing is acknowledged: a value stays
 * in its stream until it is dropped, so there is no limit on pending acknowledgements and no redelivery to a slow reader.
 */
export class Tail {
  /** The last message that has been dealt with. */
  position = 0;
  readonly #subject: Subject;
  readonly #partial = new Map<string, { messages: number[]; parts: Uint8Array[]; since: number }>();
  #messages: ConsumerMessages | undefined;
  #stopped = false;

  constructor(subject: Subject) {
    this.#subject = subject;
  }

  /** All of a subject's values up to now. */
  static async readAll(subject: Subject, giveUp: () => boolean): Promise<{ values: Value[]; last: number }> {
    const [tail, values] = [new Tail(subject), [] as Value[]];
    if ((await subject.last()) === undefined) return { values, last: 0 };
    void tail.follow((value) => void values.push(value));
    await tail.catchUp(giveUp).finally(() => tail.stop());
    return { values, last: tail.position };
  }

  /** No message from here on may be dropped, since it has not been passed on yet. */
  get unread(): number {
    for (const [id, { messages, since }] of this.#partial) {
      if (performance.now() - since < PARTS_MS) return messages[0] as number;
      this.#partial.delete(id);
    }
    return this.position + 1;
  }

  /** Resolves once stopped. It rejects only if `onValue` does. */
  async follow(onValue: (value: Value) => void | Promise<void>): Promise<void> {
    for await (const message of this.#read()) {
      if (this.#stopped) return;
      if (message.seq <= this.position) continue;
      const value = this.#assemble(message);
      if (value !== undefined) await onValue(value);
      this.position = message.seq;
    }
  }

  /** Waits until the messages up to `end` have been dealt with, or else all that are there now. */
  async catchUp(giveUp: () => boolean, end = Number.POSITIVE_INFINITY): Promise<void> {
    let target = end;
    for (let waits = 0; this.position < target && !giveUp() && !this.#stopped; waits++) {
      // The last message may be dropped before it is read.
      if (waits % 50 === 0) target = Math.min(target, (await this.#subject.last())?.sequence ?? 0);
      if (this.position < target) await sleep(4);
    }
  }

  stop(): void {
    this.#stopped = true;
    this.#messages?.stop();
  }

  /** The client's own recovery waits for up to half a minute, so any trouble starts a new consumer. */
  async *#read(): AsyncGenerator<JsMsg> {
    const { broker, kind, stream, name } = this.#subject;
    while (!this.#stopped) {
      try {
        broker.requireConnection();
        const { disconnections } = broker;
        const options = { filter_subjects: name, opt_start_seq: this.position + 1, inactive_threshold: 60_000 };
        const consumer = await broker.client.consumers.get(stream, options);
        try {
          this.#messages = await consumer.consume({
            max_messages: AHEAD_MESSAGES,
            expires: 10_000,
            idle_heartbeat: HEARTBEAT_MS,
          });
          void stopOnTrouble(this.#messages);
          for await (const message of this.#stopped ? [] : this.#messages) {
            // The server may have lost what was read ahead before a disconnection.
            if (broker.disconnections !== disconnections) break;
            broker.see(kind, message.seq);
            yield message;
          }
        } finally {
          this.#messages?.stop();
          consumer.delete().catch(() => {});
        }
      } catch (error) {
        if (!this.#stopped) broker.complain(error);
      }
      if (!this.#stopped) await sleep(RETRY_MS);
    }
  }

  #assemble({ seq, data, headers }: JsMsg): Value | undefined {
    const [part, epoch = ""] = [headers?.get(PART_HEADER), headers?.get(EPOCH_HEADER)];
    if (!part) return { messages: [seq], sequence: seq, bytes: asBuffer(data), epoch };
    const [id = "", index, count] = part.split(" ");
    if (index === "0") this.#partial.set(id, { messages: [], parts: [], since: performance.now() });
    const partial = this.#partial.get(id);
    // Without its start, it is the rest of a value that has been dropped, or a part that was stored twice.
    if (partial?.parts.length !== Number(index)) return undefined;
    partial.messages.push(seq);
    if (partial.parts.push(data) < Number(count)) return undefined;
    this.#partial.delete(id);
    return { messages: partial.messages, sequence: seq, bytes: Buffer.concat(partial.parts), epoch };
  }
}

async function stopOnTrouble(messages: ConsumerMessages): Promise<void> {
  for await (const { type } of messages.status()) {
    if (["heartbeats_missed", "consumer_deleted", "no_responders"].includes(type)) messages.stop();
  }
}
