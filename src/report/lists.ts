// The whole lists behind a report: every prompt, and every verdict that has changed.

import type { ListFile } from "../io/write/list-file.js";
import type { Columns } from "../records/columns.js";
import { hashText } from "../util/hash.js";
import type { Comparison } from "./audit/against.js";
import type { Inspected } from "./audit/inspect.js";
import { answerOf, decidingScore, type Member, reasonOf, referenceFault } from "./group.js";
import { Spool, type SpoolRange } from "./input/spool.js";

export interface List {
  add(group: Inspected): void;
  /** Resolves once all of it is in its file. */
  close(): Promise<void>;
}

const NAMING: Columns = { group: "text", task: "text", prompt: "text", reference: "text" };
export const PROMPT_COLUMNS: Columns = {
  ...NAMING,
  rollouts: "integer",
  pass_rate: "float",
  flat: "boolean",
  suspect_reference: "boolean",
};
export const CHANGE_COLUMNS: Columns = {
  id: "text",
  ...NAMING,
  step: "integer",
  was_correct: "boolean",
  correct: "boolean",
  old_reward: "float",
  reward: "float",
  answer: "text",
  reason: "text",
};

interface PromptTotals extends Pick<Inspected, "group" | "task" | "decided" | "right" | "flat"> {
  texts: SpoolRange;
  rollouts: number;
  suspect: boolean;
}

/** A prompt's groups of all steps make one row, unless their names, prompts or references differ. */
export class PromptList implements List {
  readonly #file: ListFile;
  readonly #prompts = new Map<string, PromptTotals>();
  readonly #spool = new Spool();

  constructor(file: ListFile) {
    this.#file = file;
  }

  add({ group, task, members, decided, right, flat, agreedWrong }: Inspected): void {
    const { prompt, reference } = (members[0] as Member).texts();
    const json = JSON.stringify({ prompt, reference });
    const key = hashText(JSON.stringify([group, task]) + json);
    let totals = this.#prompts.get(key);
    if (totals === undefined) {
      const texts = this.#spool.put(Buffer.from(json));
      totals = { group, task, texts, rollouts: 0, decided: 0, right: 0, flat: true, suspect: false };
      this.#prompts.set(key, totals);
    }
    totals.rollouts += members.length;
    totals.decided += decided;
    totals.right += right;
    totals.flat &&= flat;
    totals.suspect ||= agreedWrong !== undefined || members.some(referenceFault);
  }

  async close(): Promise<void> {
    for (const { group, task, texts, rollouts, decided, right, flat, suspect } of this.#prompts.values()) {
      const { prompt, reference } = this.#spool.read(texts);
      const figures = { rollouts, pass_rate: decided > 0 ? right / decided : null, flat, suspect_reference: suspect };
      if (!this.#file.add({ group, task, prompt: prompt?.start, reference: reference?.start, ...figures }))
        await this.#file.flush();
    }
    await this.#file.close();
  }
}

export function changeList(file: ListFile, { rightAbove }: Comparison): List {
  const add = ({ group, task, step, members }: Inspected): void => {
    for (const member of members) {
      const { id, correct, reward, facts } = member;
      if (typeof facts.old !== "number" || correct === null || facts.old > rightAbove === correct) continue;
      const { prompt, reference } = member.texts();
      const verdicts = { was_correct: !correct, correct, old_reward: facts.old, reward };
      const [answer, reason] = [answerOf(member), reasonOf(decidingScore(member))];
      file.add({
        id,
        group,
        task,
        prompt: prompt?.start,
        reference: reference?.start,
        step,
        ...verdicts,
        answer,
        reason,
      });
    }
  };
  return { add, close: () => file.close() };
}
