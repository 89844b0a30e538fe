import type { GroupAssignment } from "../model/assignment.js";
import type { Scores } from "../model/events.js";
import type { ScoredRollout } from "../model/scored.js";

type Visit<Owner> = (rollout: ScoredRollout, owner: Owner, index: number) => void;

/** Whom each rollout of the batches in flight belongs to, such as a group or a request, and its index there. */
export class Owners<Owner> {
  readonly #batches = new Map<GroupAssignment, { owners: Owner[]; indexes: number[]; unscored: number }>();

  get isEmpty(): boolean {
    return this.#batches.size === 0;
  }

  /** Begins a batch. Each call of the result gives its next `count` rollouts to an owner, at indexes from `first` on. */
  begin(assignment: GroupAssignment): (owner: Owner, first: number, count: number) => void {
    const [owners, indexes]: [Owner[], number[]] = [[], []];
    if (assignment.count > 0) this.#batches.set(assignment, { owners, indexes, unscored: assignment.count });
    return (owner, first, count) => {
      for (let index = first; index < first + count; index++) {
        owners.push(owner);
        indexes.push(index);
      }
    };
  }

  /** A batch is forgotten once all its scores have been visited, other than by a `peek`. */
  each({ assignment, from, rollouts }: Scores, visit: Visit<Owner>, peek = false): void {
    const batch = this.#batches.get(assignment);
    if (batch === undefined) throw new Error("scores arrived ahead of their batch's assignment");
    let at = from;
    for (const rollout of rollouts) visit(rollout, batch.owners[at] as Owner, batch.indexes[at++] as number);
    if (!peek) batch.unscored -= rollouts.length;
    if (batch.unscored === 0) this.#batches.delete(assignment);
  }
}
