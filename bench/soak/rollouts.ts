// The soak's rollouts, and whether their rows are right.
import type { Row } from "../../src/model/output.js";

export const TERMS = ["thread", "async", "python"] as const;
export type Term = (typeof TERMS)[number];

export interface Rollout {
  id: string;
  group: string;
  completion: string;
  reference: string;
}

const PADDING = "and so on ".repeat(100);

/** One run's rollouts: those that were made, and the rows that came back. */
export class Account {
  readonly run: string;
  readonly hangs: Record<Term, number> = { thread: 0, async: 0, python: 0 };
  sent = 0;
  rows = 0;
  /** Rows that nobody awaited, or whose scores are not their rollout's. */
  wrong = 0;
  readonly #hangEvery: number;
  readonly #awaited = new Map<string, { value: number; hangs: Term | undefined }>();

  constructor(run: string, hangEvery: number) {
    this.run = run;
    this.#hangEvery = hangEvery;
  }

  make(group: string): Rollout {
    const id = String(++this.sent);
    const value = this.sent % 7;
    const hangs = TERMS[(this.sent / this.#hangEvery) % TERMS.length];
    if (hangs !== undefined) this.hangs[hangs]++;
    this.#awaited.set(id, { value, hangs });
    return { id, group, completion: `${value} ${PADDING}`, reference: hangs === undefined ? "" : `hang ${hangs}` };
  }

  receive({ id, scores }: Row): void {
    const awaited = this.#awaited.get(id);
    this.#awaited.delete(id);
    const isRight = (term: Term): boolean => {
      const score = scores[term];
      if (term === awaited?.hangs) return score?.status === "failed" && score.code === "timeout";
      return score?.status === "scored" && score.value === awaited?.value;
    };
    this.rows++;
    if (TERMS.every(isRight)) return;
    this.wrong++;
    console.log(`wrong row ${id} of run ${this.run}: ${JSON.stringify(scores)}`);
  }
}
