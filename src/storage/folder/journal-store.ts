import { setTimeout as sleep } from "node:timers/promises";
import type { ServerSettings } from "../../config/settings.js";
import { newStoreId, Outbox } from "../../runs/outbox.js";
import { messageOf } from "../../util/errors.js";
import { type Log, occasionally } from "../../util/log.js";
import { type Archive, type Checkpoint, joinLines, splitLines } from "../journal/checkpoint.js";
import type { JournalStore, Recovered } from "../journal/journal-store.js";
import type { Database, Key, KeyKind } from "./folder.js";

/** What is stored under the kind `run`. */
interface Counters {
  store: string;
  /** The next offset. */
  position: number;
  acknowledged: number;
}

const RETRY_MS = 500;
const KINDS: KeyKind[] = ["run", "entry", "note", "archive", "groups"];

/** One run's part of a state folder. LMDB commits together all that waits to be written, by any run. */
export class FolderJournalStore implements JournalStore {
  readonly outbox: Outbox;
  readonly #database: Database;
  readonly #run: string;
  readonly #log: Log;
  readonly #counters: Counters;
  readonly #mayLog = occasionally(1);
  #nextId: number;

  constructor(database: Database, run: string, settings: ServerSettings, log: Log) {
    this.#database = database;
    this.#run = run;
    this.#log = log;
    const counters = database.get(["run", run, 0])?.toString();
    this.#counters = counters ? JSON.parse(counters) : { store: newStoreId(), position: 0, acknowledged: 0 };
    this.#nextId = 1 + Math.max(this.numbers("note").at(-1) ?? 0, this.numbers("archive").at(-1) ?? 0);
    this.outbox = new Outbox(settings, this.#counters.store);
    this.outbox.acknowledge(this.#counters.acknowledged);
    // Groups are stored under the number of the last.
    for (const last of this.numbers("groups")) {
      const groups = splitLines(this.read("groups", last));
      this.outbox.add(last - groups.length + 1, groups);
    }
  }

  get position(): number {
    return this.#counters.position;
  }

  recovered(): Recovered {
    const all = <Value>(kind: KeyKind) =>
      this.numbers(kind).map((id): [number, Value] => [id, JSON.parse(this.read(kind, id).toString())]);
    return { checkpoints: all<Checkpoint>("note"), archives: all<Archive>("archive"), lastGroup: this.outbox.last };
  }

  numbers(kind: KeyKind, before = Number.POSITIVE_INFINITY): number[] {
    const keys = this.#database.getKeys({ start: [kind, this.#run, 0], end: [kind, this.#run, before] });
    return [...keys].map(([, , number]) => number);
  }

  read(kind: KeyKind, number: number): Buffer {
    return this.#database.getBinary([kind, this.#run, number]) as Buffer;
  }

  /** Tries once, since its sender can try again. Gives the entry's first offset. */
  async append(entry: Buffer, count: number): Promise<number> {
    const first = this.#counters.position;
    this.#counters.position += count;
    await this.#write([this.#counted(), [["entry", this.#run, first], entry]]);
    return first;
  }

  async commit(checkpoint: Checkpoint, groups: Buffer[]): Promise<{ id: number; lastGroup: number }> {
    const [id, lastGroup] = [this.#nextId++, this.outbox.last + groups.length];
    const changes: Change[] = [[["note", this.#run, id], asBytes(checkpoint)]];
    if (groups.length > 0) changes.push([["groups", this.#run, lastGroup], joinLines(groups)]);
    await this.#insist(changes);
    this.outbox.add(lastGroup - groups.length + 1, groups);
    return { id, lastGroup };
  }

  async acknowledge(upTo: number): Promise<number> {
    this.#counters.acknowledged = Math.max(this.#counters.acknowledged, upTo);
    await this.#write([this.#counted(), ...this.#removals("groups", this.numbers("groups", upTo + 1))]);
    return this.outbox.acknowledge(upTo).length;
  }

  async acknowledged(): Promise<number> {
    return this.outbox.acknowledged;
  }

  async dropEntries(spent: number[], floor: number): Promise<number> {
    await this.#insist(this.#removals("entry", spent));
    return floor;
  }

  async archive(archive: Archive): Promise<number> {
    const id = this.#nextId++;
    await this.#insist([[["archive", this.#run, id], asBytes(archive)]]);
    return id;
  }

  dropCheckpoints(before: number): Promise<void> {
    return this.#insist(this.#removals("note", this.numbers("note", before)));
  }

  dropArchives(before: number): Promise<void> {
    return this.#insist(this.#removals("archive", this.numbers("archive", before)));
  }

  clear(): Promise<void> {
    return this.#insist(KINDS.flatMap((kind) => this.#removals(kind, this.numbers(kind))));
  }

  #counted(): Change {
    return [["run", this.#run, 0], asBytes(this.#counters)];
  }

  #removals(kind: KeyKind, numbers: number[]): Change[] {
    return numbers.map((number) => [[kind, this.#run, number], undefined]);
  }

  async #write(changes: Change[]): Promise<void> {
    const database = this.#database;
    if (changes.length === 0) return;
    try {
      await database.batch(() => {
        for (const [key, value] of changes) void (value ? database.put(key, value) : database.remove(key));
      });
    } catch (error) {
      // LMDB gives the cause in a second promise.
      await (error as { commitError?: Promise<never> }).commitError;
      throw error;
    }
  }

  async #insist(changes: Change[]): Promise<void> {
    for (;;) {
      try {
        return await this.#write(changes);
      } catch (error) {
        if (this.#mayLog()) this.#log.error(`the state cannot be written, and is tried again: ${messageOf(error)}`);
        await sleep(RETRY_MS);
      }
    }
  }
}

/** Without a value, the key is removed. */
type Change = [Key, Buffer | undefined];

function asBytes(value: object): Buffer {
  return Buffer.from(JSON.stringify(value));
}
