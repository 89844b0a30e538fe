import type { FinishedGroup } from "../model/group.js";
import { groupRecords } from "../model/row.js";
import { SeenKeys } from "./idempotency-keys.js";
import { Outbox } from "./outbox.js";
import type { Upload } from "./outcome.js";
import type { RequestRecords } from "./request-records.js";
import { type RunContext, type RunStore, type Storage, UNACKNOWLEDGED } from "./store.js";
import { Uploads } from "./uploads.js";

/** Takes every run's groups in the place of its consumer. */
export interface Output {
  write(groups: FinishedGroup[]): void;
  isFull(): boolean;
}

export function inMemory(output: Output | undefined): Storage {
  return { lasts: false, runs: [], open: (context) => new MemoryRunStore(context, output), close: async () => {} };
}

class MemoryRunStore implements RunStore {
  readonly outbox: Outbox;
  readonly done: Promise<void>;
  readonly #uploads: Uploads;
  readonly #idempotencyKeys: SeenKeys;
  readonly #output: Output | undefined;
  readonly #configHash: string;

  constructor({ run, engine, onRejected }: RunContext, output: Output | undefined) {
    const { server, configHash } = engine.settings;
    this.outbox = new Outbox(server);
    this.#output = output;
    this.#configHash = configHash;
    this.#idempotencyKeys = new SeenKeys({ windowMs: server.retry_window, most: server.max_retry_ids });
    this.#uploads = new Uploads(engine, {
      run,
      idempotencyKeys: this.#idempotencyKeys,
      deliver: (groups) => this.#deliver(groups),
      drop: ({ idempotencyKeys }) => this.#idempotencyKeys.release(idempotencyKeys),
      pushingBack: () => this.congestion !== undefined,
      onRejected,
    });
    this.done = this.#uploads.done;
  }

  get congestion(): string | undefined {
    if (this.#output !== undefined) return this.#output.isFull() ? "the output file is behind" : undefined;
    return this.outbox.full ? UNACKNOWLEDGED : undefined;
  }

  get busy(): boolean {
    return this.#uploads.busy;
  }

  get queuedRecords(): number {
    return this.#uploads.intake.queuedRecords;
  }

  add(records: RequestRecords, upload: Upload): Promise<void> {
    return this.#uploads.add(records, upload);
  }

  acknowledge(upTo: number): number {
    const released = this.outbox.acknowledge(upTo);
    for (const { idempotencyKeys } of released) this.#idempotencyKeys.release(idempotencyKeys);
    return released.length;
  }

  end(): void {
    this.#uploads.end();
  }

  #deliver(groups: FinishedGroup[]): void {
    const idempotencyKeys = groups.map((group) => group.idempotencyKeys);
    if (this.#output === undefined) {
      this.outbox.add(this.outbox.last + 1, groupRecords(groups, this.#configHash), idempotencyKeys);
      return;
    }
    this.#output.write(groups);
    for (const own of idempotencyKeys) this.#idempotencyKeys.release(own);
  }
}
