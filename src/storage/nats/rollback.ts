// A lone nats-server syncs its disk only now and then, so after a power cut any of its streams may have gone back, and
// will use sequence numbers again. Each start of the server is an epoch, and nothing is written in one until a node has
// recorded where the streams stood.
import { ConfigError } from "../../util/errors.js";
import { type Broker, LASTING, noSequences, SEEN_HEADER, type Sequences, unlessOutrun } from "./broker.js";
import { Subject } from "./subject.js";

interface EpochStart {
  /** Where each stream ended. */
  ends: Sequences;
  /** How far the stored messages say that each had come. */
  expected: Sequences;
}

const CAUSE = "NATS has gone back to an older state of its disk, as after a power cut";
export const GONE_BACK = `${CAUSE}, and has lost what was stored since; start every node again, and resend what was not delivered`;

/** The last epoch in which a node found that something was lost, if any. */
export async function lastRollback(broker: Broker): Promise<string> {
  return (await new Subject(broker, "facts", "rollback").last())?.text ?? "";
}

export class RollbackCheck {
  readonly #broker: Broker;
  /** The epochs that had begun by the last check. What this node has seen since says nothing of their starts. */
  #checked = new Set<string>();

  constructor(broker: Broker) {
    this.#broker = broker;
  }

  /** Rejects with a `ConfigError` if the streams contradict each other, or what this node has seen. */
  async run(): Promise<void> {
    const broker = this.#broker;
    const { epoch } = broker;
    if (epoch === undefined) return;
    const seen = { ...broker.seen };
    await this.#record(epoch);
    const { subjects } = await broker.survey("facts");
    const epochs = subjects.flatMap(([[kind, name = ""]]) => (kind === "epoch" ? [name] : []));
    let lostIn: string | undefined;
    for (const name of epochs.filter((name) => !this.#checked.has(name))) {
      const { ends, expected } = (await this.#startOf(name)) as EpochStart;
      const behind = LASTING.filter((kind) => ends[kind] < expected[kind]).map((kind) => broker.stream(kind));
      if (behind.length > 0) {
        throw new ConfigError(
          `${CAUSE}: the messages in ${behind.join(" and ")} no longer fit the other streams. Start every node under another nats.name, and resend what was not delivered`,
        );
      }
      if (LASTING.some((kind) => ends[kind] < seen[kind])) lostIn = name;
    }
    if (lostIn !== undefined) {
      await broker.client.publish(broker.subject("facts", "rollback"), lostIn);
      throw new ConfigError(GONE_BACK);
    }
    this.#checked = new Set(epochs);
  }

  /** Only the first node's record is kept, since the others may read what it has written meanwhile. */
  async #record(epoch: string): Promise<void> {
    const broker = this.#broker;
    if ((await this.#startOf(epoch)) !== undefined) return;
    const start: EpochStart = { ends: noSequences(), expected: noSequences() };
    for (const kind of LASTING) {
      const { state } = await broker.manager.streams.info(broker.stream(kind), { subjects_filter: ">" });
      start.ends[kind] = state.last_seq;
      for (const subject of Object.keys(state.subjects ?? {})) {
        const message = await broker.lastMessage(kind, subject);
        const seen: Partial<Sequences> = JSON.parse(message?.header.get(SEEN_HEADER) || "{}");
        for (const other of LASTING) start.expected[other] = Math.max(start.expected[other], seen[other] ?? 0);
      }
    }
    await broker.client
      .publish(broker.subject("facts", "epoch", epoch), JSON.stringify(start), { expect: { lastSubjectSequence: 0 } })
      .catch(unlessOutrun);
  }

  async #startOf(epoch: string): Promise<EpochStart | undefined> {
    return (await this.#broker.lastMessage("facts", this.#broker.subject("facts", "epoch", epoch)))?.json();
  }
}
