import type { Facts } from "../../records/facts.js";
import { sumOf } from "../../util/lists.js";
import { type Against, SIGNS } from "../shape.js";
import { type Inspected, signOf } from "./inspect.js";
import { type Cite, mergeEach, recordOf, Sample } from "./sample.js";

export interface Comparison {
  field: string;
  /** An old reward above this counts as right. */
  rightAbove: number;
}

const VERDICTS = ["both_right", "now_right", "now_wrong", "both_wrong"] as const;
const CHANGE_EXAMPLES = 20;

/** The run beside the rewards that its input already had. */
export class AgainstTally {
  readonly #comparison: Comparison;
  #rollouts = 0;
  readonly #missing = new Sample(2);
  readonly #unusable = new Sample(2);
  readonly #undecided = new Sample();
  readonly #verdicts = recordOf(VERDICTS, (name) => new Sample(name.startsWith("now") ? CHANGE_EXAMPLES : 2));
  readonly #signs = recordOf(SIGNS, (before) => recordOf(SIGNS, (after) => new Sample(before === after ? 2 : 6)));

  constructor(comparison: Comparison) {
    this.#comparison = comparison;
  }

  add(group: Inspected): void {
    this.#rollouts += group.members.length;
    group.members.forEach(({ facts: { old }, correct, advantage }, seat) => {
      this.#sampleFor(old, correct).add(group, seat);
      const before = group.oldAdvantages?.[seat];
      if (before === undefined || advantage === undefined) return;
      this.#signs[signOf(before)][signOf(advantage)].add(group, seat);
    });
  }

  merge(other: AgainstTally): void {
    this.#rollouts += other.#rollouts;
    this.#missing.merge(other.#missing);
    this.#unusable.merge(other.#unusable);
    this.#undecided.merge(other.#undecided);
    mergeEach(this.#verdicts, other.#verdicts);
    for (const sign of SIGNS) mergeEach(this.#signs[sign], other.#signs[sign]);
  }

  result(cite: Cite): Against {
    const total = (samples: Record<string, Sample>): number => sumOf(Object.values(samples), ({ count }) => count);
    const [verdicts, signs] = [total(this.#verdicts), sumOf(Object.values(this.#signs), total)];
    return {
      field: this.#comparison.field,
      right_above: this.#comparison.rightAbove,
      missing: this.#missing.figure(this.#rollouts, cite),
      unusable: this.#unusable.figure(this.#rollouts, cite),
      undecided: this.#undecided.figure(this.#rollouts, cite),
      verdicts: recordOf(VERDICTS, (name) => this.#verdicts[name].figure(verdicts, cite)),
      signs:
        signs === 0
          ? null
          : recordOf(SIGNS, (before) => recordOf(SIGNS, (after) => this.#signs[before][after].figure(signs, cite))),
    };
  }

  #sampleFor(old: Facts["old"], correct: boolean | null): Sample {
    if (old === undefined) return this.#missing;
    if (old === "unusable") return this.#unusable;
    if (correct === null) return this.#undecided;
    const wasRight = old > this.#comparison.rightAbove;
    if (correct) return wasRight ? this.#verdicts.both_right : this.#verdicts.now_right;
    return wasRight ? this.#verdicts.now_wrong : this.#verdicts.both_wrong;
  }
}
