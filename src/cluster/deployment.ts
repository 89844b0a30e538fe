// What all the nodes of a deployment must agree on.
import type { RunSettings } from "../config/settings.js";
import { ConfigError } from "../core/errors.js";
import type { Log } from "../core/log.js";
import {
  FORMAT_VERSION,
  type Manifest,
  manifestOf,
  obstacleIn,
  otherRewards,
  unknownFormat,
} from "../journal/manifest.js";
import { newStoreId } from "../server/outbox.js";
import { Broker, isMissing, isOutrun, runToken } from "./broker.js";
import { Subject } from "./subject.js";

/** A message holds at most this many records or groups, which are numbered from this times its sequence number. */
export const PER_MESSAGE = 4096;

export interface Deployment {
  broker: Broker;
  /** Differs once the streams have been deleted and made anew. */
  id: string;
  partitions: number;
}

type Agreed = Manifest & Pick<Deployment, "id" | "partitions">;

/** The first node sets the configuration. A later one can change it only when no other is there and nothing is open. */
export async function joinDeployment(settings: RunSettings, log: Log): Promise<Deployment> {
  const own = manifestOf(settings);
  const broker = await Broker.connect(settings.nats, log);
  const subject = new Subject(broker, "facts", "configuration");
  const refuse = (why: string) => new ConfigError(`cannot join the deployment ${settings.nats.name}: ${why}`);
  for (;;) {
    const last = await subject.last();
    const found: Agreed | undefined = last && JSON.parse(last.text);
    if (found !== undefined && found.format !== FORMAT_VERSION) throw refuse(unknownFormat(found));
    if (found?.storage_hash === own.storage_hash) {
      broker.onReconnect = () => requireSame(broker, subject, found.id);
      return { broker, id: found.id, partitions: found.partitions };
    }
    const ours: Agreed = { id: newStoreId(), partitions: settings.nats.partitions, ...found, ...own };
    if (found !== undefined && (await isInUse(broker))) {
      throw refuse(
        `it runs with ${obstacleIn(found, settings) ?? otherRewards(found, settings)}. Give every node the same, or set another nats.name`,
      );
    }
    // Until it has a lease of its own, this keeps the next node from changing it back.
    await new Subject(broker, "leases", "configured").put("");
    await subject.put(JSON.stringify(ours), last?.sequence ?? 0).catch(unlessOutrun);
  }
}

/** A broker that came back without its data numbers messages anew, and this node would take them for ones it has had. */
async function requireSame(broker: Broker, configuration: Subject, id: string): Promise<void> {
  const read = () => configuration.last().catch((error) => (isMissing(error) ? undefined : Promise.reject(error)));
  const last = await broker.insist(read, () => false).catch(() => undefined);
  if (last === undefined || JSON.parse(last.text).id !== id) {
    await broker.fail("NATS has come back without this deployment's streams; start every node again");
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

export function unlessOutrun(error: unknown): undefined {
  if (!isOutrun(error)) throw error;
}
