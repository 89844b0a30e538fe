import { hash } from "node:crypto";
import { NEWLINE } from "../../util/bytes.js";
import { type Archive, type Checkpoint, joinLines, nothingRetained, splitLines } from "../journal/checkpoint.js";
import type { JournalStore, Recovered } from "../journal/journal-store.js";
import { type Broker, runToken } from "./broker.js";
import { acknowledgedSubject, type Deployment, numberIn, PER_MESSAGE } from "./deployment.js";
import { Subject } from "./subject.js";
import { Tail, type Value } from "./tail.js";

/** Deleting costs a call for each message, so a purge gets this many chances first. */
const STRANDED_CALLS = 3;

/**
 * One run's journal in one partition. A checkpoint is stored only if it follows the last one that this worker knows of, so a
 * worker that has been replaced can decide nothing more. Each checkpoint carries its groups: they are published after it, and
 * again by the next worker, and so a repeat is always the very same group.
 */
export class NatsJournalStore implements JournalStore {
  readonly #input: Subject;
  readonly tail: Tail;
  readonly #broker: Broker;
  readonly #id: string;
  readonly #subjects: Record<"checkpoints" | "archives" | "groups" | "acknowledged", Subject>;
  readonly #giveUp: () => boolean;
  /** The messages of each entry that is still held, by its first offset. */
  readonly #held = new Map<number, number[]>();
  /** Messages of spent entries that no purge has reached, by the call that found them so. */
  readonly #stranded: number[][] = [];
  #lastCheckpoint = 0;
  /** The first message of the last checkpoint, at the latest. That checkpoint is what the next must follow, so it is never dropped. */
  #lastCheckpointFrom = 0;
  #lastGroup = 0;

  constructor({ broker, id }: Deployment, partition: number, run: string, giveUp: () => boolean) {
    const token = runToken(run);
    this.#broker = broker;
    this.#id = id;
    this.#giveUp = giveUp;
    this.#input = new Subject(broker, "input", partition, token);
    this.tail = new Tail(this.#input);
    this.#subjects = {
      checkpoints: new Subject(broker, "journal", "notes", partition, token),
      archives: new Subject(broker, "journal", "archives", partition, token),
      groups: new Subject(broker, "groups", token),
      acknowledged: acknowledgedSubject(broker, run),
    };
  }

  /** Reads what the last worker left, and shuts that worker out. Rejects if it is still writing. */
  async takeOver(): Promise<Recovered> {
    // Checkpoints first, since what one retains is archived before it is dropped.
    const { values, last } = await Tail.readAll(this.#subjects.checkpoints, this.#giveUp);
    const archives = await Tail.readAll(this.#subjects.archives, this.#giveUp);
    if (this.#giveUp()) throw new Error("it was handed over while its journal was being read");
    const latest = values.at(-1);
    if (latest !== undefined) await this.#publish(latest.sequence, splitLines(latest.bytes).slice(1));
    this.#lastCheckpoint = last;
    const opening: Checkpoint = { done: [], scored: [], memory: nothingRetained() };
    await this.commit(opening, []);
    const lastMessage = (await this.#subjects.groups.last())?.sequence;
    this.#lastGroup = lastMessage === undefined ? 0 : lastMessage * PER_MESSAGE;
    const read = <Content>({ sequence, bytes }: Value): [number, Content] => [
      sequence,
      JSON.parse(bytes.toString(undefined, 0, bytes.indexOf(NEWLINE))),
    ];
    return {
      checkpoints: values.map(read<Checkpoint>),
      archives: archives.values.map(read<Archive>),
      lastGroup: this.#lastGroup,
    };
  }

  /** The sequence number up to which input came before now. */
  async backlogEnd(): Promise<number> {
    const { state } = await this.#broker.manager.streams.info(this.#input.stream);
    const last = await this.#input.last();
    this.#broker.see("input", state.last_seq);
    if (last === undefined) this.tail.position = state.last_seq;
    return last?.sequence ?? state.last_seq;
  }

  /** Gives the offset of the entry's first record. */
  hold({ messages, sequence }: Value): number {
    this.#held.set(sequence * PER_MESSAGE, messages);
    return sequence * PER_MESSAGE;
  }

  async commit(checkpoint: Checkpoint, groups: Buffer[]): Promise<{ id: number; lastGroup: number }> {
    const after = this.#lastCheckpoint;
    this.#lastCheckpoint = await this.#subjects.checkpoints.append(asLines(checkpoint, groups), {
      after,
      giveUp: this.#giveUp,
    });
    await this.#publish(this.#lastCheckpoint, groups);
    this.#lastCheckpointFrom = after + 1;
    return { id: this.#lastCheckpoint, lastGroup: this.#lastGroup };
  }

  async dropEntries(spent: number[]): Promise<number> {
    this.#stranded.push(spent.flatMap((first) => this.#held.get(first) ?? []));
    for (const first of spent) this.#held.delete(first);
    let before = this.tail.unread;
    for (const [from = before] of this.#held.values()) before = Math.min(before, from);
    await this.#insist(() => this.#input.dropBefore(before));
    // A group that stays open holds up the purge, and must not hold all the input that follows it.
    const stranded = this.#stranded
      .splice(0, this.#stranded.length - STRANDED_CALLS)
      .flat()
      .filter((message) => message >= before);
    if (stranded.length > 0) await this.#insist(() => this.#input.drop(stranded));
    return before * PER_MESSAGE;
  }

  archive(archive: Archive): Promise<number> {
    return this.#subjects.archives.append(asLines(archive, []), { giveUp: this.#giveUp });
  }

  dropCheckpoints(before: number): Promise<void> {
    return this.#insist(() => this.#subjects.checkpoints.dropBefore(Math.min(before, this.#lastCheckpointFrom)));
  }

  dropArchives(before: number): Promise<void> {
    return this.#insist(() => this.#subjects.archives.dropBefore(before));
  }

  acknowledged(): Promise<number> {
    return this.#insist(() => numberIn(this.#subjects.acknowledged));
  }

  async #publish(checkpoint: number, groups: Buffer[]): Promise<void> {
    for (let start = 0; start < groups.length; start += PER_MESSAGE) {
      const some = groups.slice(start, start + PER_MESSAGE);
      const lines = joinLines(some);
      // A journal that has gone back gives other groups the same checkpoint number.
      const options = { id: `${this.#id}-${checkpoint}-${start}-${hash("sha1", lines)}`, giveUp: this.#giveUp };
      this.#lastGroup = (await this.#subjects.groups.append(lines, options)) * PER_MESSAGE + some.length - 1;
    }
  }

  #insist<Result>(attempt: () => Promise<Result>): Promise<Result> {
    return this.#broker.insist(attempt, this.#giveUp);
  }
}

function asLines(head: object, rest: Buffer[]): Buffer {
  return joinLines([Buffer.from(JSON.stringify(head)), ...rest]);
}
