// What all the nodes of a deployment must agree on.
import type { Settings } from "../config/settings.js";
import { ConfigError, messageOf } from "../core/errors.js";
import type { Log } from "../core/log.js";
import { changedOver, FORMAT_VERSION, type Manifest, manifestOf, unknownFormat } from "../journal/manifest.js";
import { newStoreId } from "../server/outbox.js";
import { Broker, isMissing, isRefusal, LASTING, runToken, unlessOutrun } from "./broker.js";
import { lastRollback, RollbackCheck } from "./rollback.js";
import { Subject } from "./subject.js";

/** A message holds at most this many records or groups, which are numbered from this times its sequence number. */
export const PER_MESSAGE = 4096;

export interface Deployment {
  broker: Broker;
  /** Differs once the streams have been deleted and made anew. */
  id: string;
  /** Differs once NATS is known to have lost something. Cursors then do too, which tells clients to resend. */
  rollback: string;
  partitions: number;
}

type Agreed = Manifest & Pick<Deployment, "id" | "partitions">;

export async function joinDeployment(settings: Settings, log: Log): Promise<Deployment> {
  const broker = await Broker.connect(settings.nats, log);
  const rollbacks = new RollbackCheck(broker);
  const checkOnReconnect = (check: () => Promise<void>): void => {
    broker.onReconnect = () => broker.insist(check, isRefusal).catch((error) => broker.fail(messageOf(error)));
  };
  checkOnReconnect(() => rollbacks.run());
  const { id, partitions, rollback } = await broker.whileStarting(async () => {
    await rollbacks.run();
    return { ...(await agree(broker, settings)), rollback: await lastRollback(broker) };
  });
  checkOnReconnect(() => requireSame(broker, id).then(() => rollbacks.run()));
  return { broker, id, partitions, rollback };
}

/** The first node sets the configuration. A later one can change it only when no other is there and nothing is open. */
async function agree(broker: Broker, settings: Settings): Promise<Agreed> {
  const own = manifestOf(settings);
  const subject = new Subject(broker, "facts", "configuration");
  const refuse = (why: string) => new ConfigError(`cannot join the deployment ${settings.nats.name}: ${why}`);
  for (;;) {
    const last = await subject.last();
    const found: Agreed | undefined = last && JSON.parse(last.text);
    if (found !== undefined && found.format !== FORMAT_VERSION) throw refuse(unknownFormat(found));
    if (found?.storage_hash === own.storage_hash) return found;
    const ours: Agreed = { id: newStoreId(), partitions: settings.nats.partitions, ...found, ...own };
    if (found !== undefined && (await isInUse(broker))) {
      throw refuse(`it runs with ${changedOver(found, ours)}. Give every node the same, or set another nats.name`);
    }
    // Until it has a lease of its own, this keeps the next node from changing it back.
    await new Subject(broker, "leases", "configured").put("");
    await subject.put(JSON.stringify(ours), last?.sequence ?? 0).catch(unlessOutrun);
  }
}

/** A broker that came back without its data numbers messages anew, and this node would take them for ones it has had. */
async function requireSame(broker: Broker, id: string): Promise<void> {
  const read = async () => {
    for (const kind of [...LASTING, "leases"] as const) await broker.manager.streams.info(broker.stream(kind));
    return broker.lastMessage("facts", broker.subject("facts", "configuration"));
  };
  const last = await read().catch((error) => (isMissing(error) ? null : Promise.reject(error)));
  if (last?.json<Agreed>().id !== id) {
    throw new ConfigError("NATS has come back without this deployment's streams; start every node again");
  }
}

async function isInUse(broker: Broker): Promise<boolean> {
  const surveys = await Promise.all([broker.survey("leases"), broker.survey("input")]);
  return surveys.some(({ subjects }) => subjects.length > 0);
}

/** Holds the number of the run's last acknowledged group. */
export function acknowledgedSubject(broker: Broker, run: string): Subject {
  return new Subject(broker, "facts", "acknowledged", runToken(run));
}

/** It is 0 until one has been put. */
export async function numberIn(subject: Subject): Promise<number> {
  return Number((await subject.last())?.text ?? 0);
}
