// What all the nodes of a deployment must agree on.
import { setTimeout as sleep } from "node:timers/promises";
import type { RunSettings } from "../../config/settings.js";
import { newStoreId } from "../../runs/outbox.js";
import { ConfigError, messageOf } from "../../util/errors.js";
import type { Log } from "../../util/log.js";
import {
  FORMAT_VERSION,
  type Manifest,
  manifestOf,
  obstacleIn,
  otherRewards,
  unknownFormat,
} from "../journal/manifest.js";
import { Broker, isMissing, isRefusal, LASTING, runToken, unlessOutrun } from "./broker.js";
import { lastRollback, RollbackCheck } from "./rollback.js";
import { Subject } from "./subject.js";

/** A message holds at most this many records or groups, which are numbered from this times its sequence number. */
export const PER_MESSAGE = 4096;

const POLL_MS = 500;

export interface Deployment {
  broker: Broker;
  /** Differs once the streams have been deleted and made anew. */
  id: string;
  /** Differs once NATS is known to have lost something. Cursors then do too, which tells clients to resend. */
  rollback: string;
  partitions: number;
}

type Agreed = Manifest & Pick<Deployment, "id" | "partitions">;

export async function joinDeployment(settings: RunSettings, log: Log): Promise<Deployment> {
  const broker = await Broker.connect(settings.nats, log);
  const rollbacks = new RollbackCheck(broker);
  const checkOnReconnect = (check: () => Promise<void>): void => {
    broker.onReconnect = () => broker.insist(check, isRefusal).catch((error) => broker.fail(messageOf(error)));
  };
  checkOnReconnect(() => rollbacks.run());
  const { id, partitions, rollback } = await broker.whileStarting(async () => {
    await rollbacks.run();
    return { ...(await agree(broker, settings, log)), rollback: await lastRollback(broker) };
  });
  checkOnReconnect(() => requireSame(broker, id).then(() => rollbacks.run()));
  return { broker, id, partitions, rollback };
}

/**
 * The first node sets the configuration. A later one can change it only when no other is there, and over open groups
 * only its rewards.
 */
async function agree(broker: Broker, settings: RunSettings, log: Log): Promise<Agreed> {
  const own = manifestOf(settings);
  const subject = new Subject(broker, "facts", "configuration");
  const claim = new Subject(broker, "leases", "configured");
  // The leases of nodes that were killed have run out by then.
  const deadline = performance.now() + settings.nats.lease + 2 * POLL_MS;
  const refuse = (why: string) => new ConfigError(`cannot join the deployment ${settings.nats.name}: ${why}`);
  for (;;) {
    const last = await subject.last();
    const found: Agreed | undefined = last && JSON.parse(last.text);
    if (found !== undefined && found.format !== FORMAT_VERSION) throw refuse(unknownFormat(found));
    if (found?.storage_hash === own.storage_hash) return found;
    if (found !== undefined) {
      const [hasNodes, hasInput] = await Promise.all([holdsAny(broker, "leases"), holdsAny(broker, "input")]);
      const obstacle = obstacleIn(found, settings);
      if (hasNodes ? performance.now() > deadline : hasInput && obstacle !== undefined) {
        const why = obstacle ?? otherRewards(found, settings);
        throw refuse(`it runs with ${why}. Give every node the same, or set another nats.name`);
      }
      if (hasNodes) {
        await sleep(POLL_MS);
        continue;
      }
      if (hasInput)
        log.warn(`the open groups were begun with ${otherRewards(found, settings)}, so they are scored again`);
    }
    // Until it has a lease of its own, this keeps the next node from changing it back.
    await claim.put("");
    const ours: Agreed = { id: newStoreId(), partitions: settings.nats.partitions, ...found, ...own };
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

async function holdsAny(broker: Broker, kind: "leases" | "input"): Promise<boolean> {
  return (await broker.survey(kind)).subjects.length > 0;
}

/** Holds the number of the run's last acknowledged group. */
export function acknowledgedSubject(broker: Broker, run: string): Subject {
  return new Subject(broker, "facts", "acknowledged", runToken(run));
}

/** It is 0 until one has been put. */
export async function numberIn(subject: Subject): Promise<number> {
  return Number((await subject.last())?.text ?? 0);
}
