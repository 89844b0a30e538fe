import { randomUUID } from "node:crypto";
import { headers } from "@nats-io/transport-node";
import type { Broker, StreamKind } from "./broker.js";

/** `ID INDEX COUNT`, on each message of a value that is too large for one. */
export const PART_HEADER = "Rollscore-Part";

interface AppendOptions {
  giveUp(): boolean;
  /** The sequence number that the subject must end with. If it does not, this rejects, and `isOutrun` tells. */
  after?: number;
  /** JetStream stores values with the same id once, for two minutes. */
  id?: string;
}

/** The values on one subject of a stream. Each has the sequence number of its last message. */
export class Subject {
  readonly broker: Broker;
  readonly stream: string;
  readonly name: string;
  readonly kind: StreamKind;

  constructor(broker: Broker, kind: StreamKind, ...tokens: (string | number)[]) {
    this.broker = broker;
    this.kind = kind;
    this.stream = broker.stream(kind);
    this.name = broker.subject(kind, ...tokens);
  }

  async append(bytes: Uint8Array, { giveUp, after, id = randomUUID() }: AppendOptions): Promise<number> {
    const { partBytes } = this.broker;
    const count = Math.max(1, Math.ceil(bytes.length / partBytes));
    let sequence = after;
    for (let index = 0; index < count; index++) {
      const part = bytes.subarray(index * partBytes, (index + 1) * partBytes);
      const expect = after === undefined ? {} : { lastSubjectSequence: sequence as number };
      const publish = () => {
        const own = headers();
        if (count > 1) own.set(PART_HEADER, `${id} ${index} ${count}`);
        return this.broker.publish(this.kind, this.name, part, { msgID: `${id}.${index}`, expect, headers: own });
      };
      sequence = await this.broker.insist(publish, giveUp);
    }
    return sequence as number;
  }

  /** Its last message. */
  async last(): Promise<{ sequence: number; text: string } | undefined> {
    this.broker.requireConnection();
    const message = await this.broker.lastMessage(this.kind, this.name);
    this.broker.see(this.kind, message?.seq ?? 0);
    return message === null ? undefined : { sequence: message.seq, text: message.string() };
  }

  /** Makes one try at replacing a small value. */
  put(text: string, after?: number): Promise<number> {
    const expect = after === undefined ? {} : { lastSubjectSequence: after };
    return this.broker.publish(this.kind, this.name, text, { expect });
  }

  async dropBefore(sequence: number): Promise<void> {
    // To JetStream, a purge up to 1 is a purge of everything.
    if (sequence <= 1) return;
    if (this.kind !== "leases") await this.broker.markEnd(this.kind);
    await this.broker.manager.streams.purge(this.stream, { filter: this.name, seq: sequence });
  }

  /** Makes one try, since a later purge takes whatever is left. */
  async drop(sequences: number[]): Promise<void> {
    await this.broker.markEnd(this.kind);
    await Promise.allSettled(
      sequences.map((sequence) => this.broker.manager.streams.deleteMessage(this.stream, sequence, false)),
    );
  }
}
