// The simple counts that point at a gamed reward or at bad data.

import { isCutOff } from "../../model/finish-reason.js";
import { sumOf } from "../../util/lists.js";
import type { Member } from "../group.js";
import { referenceFault } from "../group.js";
import type { Data, Gaming } from "../shape.js";
import type { Inspected } from "./inspect.js";
import type { RubricTally } from "./rubric.js";
import { type Cite, Reasons, Sample } from "./sample.js";

const SUSPECT_EXAMPLES = 20;

export class SymptomTally {
  #rollouts = 0;
  #mixed = 0;
  #withFinishReason = 0;
  #withCompletion = 0;
  #groupsWithCompletions = 0;
  readonly #wrongBeatsRight = new Sample(undefined, true);
  readonly #cutOff = new Sample();
  readonly #repeats = new Sample();
  readonly #allRepeats = new Sample();
  readonly #badReferences = new Reasons();
  readonly #agreedWrong = new Sample(SUSPECT_EXAMPLES, true);

  add(group: Inspected): void {
    this.#rollouts += group.members.length;
    group.members.forEach((member, seat) => {
      const { finishReason } = member.facts;
      if (finishReason !== undefined) this.#withFinishReason++;
      if (isCutOff(finishReason)) this.#cutOff.add(group, seat);
      const fault = referenceFault(member);
      if (fault !== undefined) this.#badReferences.add(fault, group, seat);
    });
    this.#addRepeats(group);
    // The more rollouts agree, the likelier the reference is at fault, so those come first.
    if (group.agreedWrong) this.#agreedWrong.add(group, group.agreedWrong.seat, group.rank - group.agreedWrong.count);
    if (group.kind !== "mixed") return;
    this.#mixed++;
    const seat = wrongAboveRight(group.members);
    if (seat >= 0) this.#wrongBeatsRight.add(group, seat);
  }

  merge(other: SymptomTally): void {
    this.#rollouts += other.#rollouts;
    this.#mixed += other.#mixed;
    this.#withFinishReason += other.#withFinishReason;
    this.#withCompletion += other.#withCompletion;
    this.#groupsWithCompletions += other.#groupsWithCompletions;
    this.#wrongBeatsRight.merge(other.#wrongBeatsRight);
    this.#cutOff.merge(other.#cutOff);
    this.#repeats.merge(other.#repeats);
    this.#allRepeats.merge(other.#allRepeats);
    this.#badReferences.merge(other.#badReferences);
    this.#agreedWrong.merge(other.#agreedWrong);
  }

  gaming(rubrics: RubricTally[], cite: Cite): Omit<Gaming, "length" | "terms"> {
    const naming = rubrics.filter(({ namesAnswers }) => namesAnswers);
    const noAnswer = naming.reduce((all, rubric) => all.merge(rubric.noAnswer), new Reasons());
    const decided = sumOf(naming, (rubric) => rubric.decided);
    return {
      wrong_beats_right: this.#mixed === 0 ? null : this.#wrongBeatsRight.figure(this.#mixed, cite),
      no_answer: decided === 0 ? null : { ...noAnswer.all.figure(decided, cite), reasons: noAnswer.commonest(cite) },
      cut_off: this.#withFinishReason === 0 ? null : this.#cutOff.figure(this.#withFinishReason, cite),
      identical:
        this.#groupsWithCompletions === 0
          ? null
          : {
              rollouts: this.#repeats.figure(this.#withCompletion, cite),
              whole_groups: this.#allRepeats.figure(this.#groupsWithCompletions, cite),
            },
    };
  }

  data(rubrics: RubricTally[], cite: Cite): Data {
    const groups = sumOf(rubrics, ({ namesAnswers, comparableGroups }) => (namesAnswers ? comparableGroups : 0));
    const { all } = this.#badReferences;
    return {
      bad_references: { ...all.figure(this.#rollouts, cite), reasons: this.#badReferences.commonest(cite) },
      agreed_wrong: groups === 0 ? null : this.#agreedWrong.figure(groups, cite),
    };
  }

  #addRepeats(group: Inspected): void {
    const known = sumOf(group.members, ({ facts }) =>
      Number(facts.digest !== undefined && facts.finishReason !== "abort"),
    );
    if (known < 2) return;
    this.#withCompletion += known;
    this.#groupsWithCompletions++;
    const before = this.#repeats.count;
    group.sameAs.forEach((earlier, seat) => {
      if (earlier !== undefined) this.#repeats.add(group, seat);
    });
    if (this.#repeats.count - before === known - 1) this.#allRepeats.add(group);
  }
}

/** The seat of a wrong rollout whose reward is above a right one's, else -1. */
function wrongAboveRight(members: Member[]): number {
  let worstRight = Number.POSITIVE_INFINITY;
  for (const { correct, reward } of members) if (correct && reward !== null) worstRight = Math.min(worstRight, reward);
  return members.findIndex(({ correct, reward }) => correct === false && reward !== null && reward > worstRight + 1e-9);
}
