import type { FinishedGroup } from "../core/batch.js";
import { groupRecords } from "../core/row.js";
import { Receipts } from "../pipeline/receipts.js";
import { type Keeper, type KeeperContext, type Keeping, runLabel, UNACKNOWLEDGED } from "./keeper.js";
import { Outbox } from "./outbox.js";
import type { Upload } from "./outcome.js";
import type { Records } from "./records.js";
import { Uploads } from "./uploads.js";

/** Takes every run's groups in the place of its consumer. */
export interface Output {
  write(groups: FinishedGroup[]): void;
  isFull(): boolean;
}

export function inMemory(output: Output | undefined): Keeping {
  return { lasts: false, runs: [], keep: (context) => new MemoryKeeper(context, output), close: async () => {} };
}

class MemoryKeeper implements Keeper {
  readonly outbox: Outbox;
  readonly done: Promise<void>;
  readonly #uploads: Uploads;
  readonly #receipts: Receipts;
  readonly #output: Output | undefined;
  readonly #configHash: string;

  constructor({ run, pipeline, onRejected }: KeeperContext, output: Output | undefined) {
    const { server, configHash } = pipeline.settings;
    this.outbox = new Outbox(server);
    this.#output = output;
    this.#configHash = configHash;
    this.#receipts = new Receipts({ windowMs: server.retry_window, most: server.max_retry_ids });
    this.#uploads = new Uploads(pipeline.branch(run), {
      run: runLabel(run),
      receipts: this.#receipts,
      deliver: (groups) => this.#deliver(groups),
      drop: ({ receipts }) => this.#receipts.release(receipts),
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

  add(records: Records, upload: Upload): Promise<void> {
    return this.#uploads.add(records, upload);
  }

  acknowledge(upTo: number): number {
    const released = this.outbox.acknowledge(upTo);
    for (const { receipts } of released) this.#receipts.release(receipts);
    return released.length;
  }

  end(): void {
    this.#uploads.end();
  }

  #deliver(groups: FinishedGroup[]): void {
    const receipts = groups.map((group) => group.receipts);
    if (this.#output === undefined) {
      this.outbox.add(this.outbox.last + 1, groupRecords(groups, this.#configHash), receipts);
      return;
    }
    this.#output.write(groups);
    for (const own of receipts) this.#receipts.release(own);
  }
}
