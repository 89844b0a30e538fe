import type { RunGroup } from "../group.js";
import type { ScoredRow } from "./rows.js";

/** Rows that wait for the rest of their group. Only a file that was sorted or filtered has more than one group's. */
const MAX_WAITING = 100_000;

/** Puts scored rows back into their groups. A row says how large its group was, so a name may recur. */
export class Regrouper {
  /** Groups that were passed on without all of their rows. */
  partial = 0;
  /** Groups of recorded rollouts that got only their rewards. */
  inferred = 0;
  readonly #size: number | undefined;
  readonly #open = new Map<string, RunGroup>();
  readonly #onGroup: (group: RunGroup) => void;
  #waiting = 0;

  /** `size` is for rows that state none. Without it, all of those that share a name and a step are one group. */
  constructor(onGroup: (group: RunGroup) => void, size?: number) {
    this.#size = size;
    this.#onGroup = onGroup;
  }

  add({ group, task, step, run, size, late, member }: ScoredRow): void {
    const key = `${step} ${size} ${late} ${group.length} ${task?.length} ${group}${task}${run}`;
    const open = this.#open.get(key) ?? {
      group,
      task,
      step,
      members: [],
      whole: !late,
      lacksAdvantages: size === undefined,
    };
    this.#open.set(key, open);
    open.members.push(member);
    this.#waiting++;
    if (open.members.length === (size ?? this.#size)) this.#close(key, open);
    else if (this.#waiting - open.members.length > MAX_WAITING) this.#giveUpUntil(MAX_WAITING / 2);
  }

  end(): void {
    this.#giveUpUntil(0);
  }

  /** The oldest first. */
  #giveUpUntil(waiting: number): void {
    for (const [key, open] of this.#open) {
      if (this.#waiting <= waiting) return;
      if (!open.lacksAdvantages) this.partial++;
      this.#close(key, { ...open, whole: false });
    }
  }

  #close(key: string, group: RunGroup): void {
    this.#open.delete(key);
    if (group.lacksAdvantages) this.inferred++;
    this.#waiting -= group.members.length;
    this.#onGroup(group);
  }
}
