import type { Archive, Checkpoint } from "./checkpoint.js";

/** Where a journal is stored. A call that changes it waits out a passing fault, and rejects only on a lasting one. */
export interface JournalStore {
  /** Stores a checkpoint together with the groups that it reports as done, and only then lets them be delivered. */
  commit(checkpoint: Checkpoint, groups: Buffer[]): Promise<{ id: number; lastGroup: number }>;
  /** Drops the entries in `spent`, or at least those before the offset `floor`. Tells the first that may remain. */
  dropEntries(spent: number[], floor: number): Promise<number>;
  archive(archive: Archive): Promise<number>;
  dropCheckpoints(before: number): Promise<void>;
  dropArchives(before: number): Promise<void>;
  /** The number of the last group that was acknowledged. */
  acknowledged(): Promise<number>;
}

/** What earlier processes left on a store, oldest first. */
export interface Recovered {
  checkpoints: [id: number, checkpoint: Checkpoint][];
  archives: [id: number, archive: Archive][];
  /** A group of the last batch that was stored. */
  lastGroup: number;
}
