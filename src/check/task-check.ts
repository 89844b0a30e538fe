// Checks one task: finds the form that its rubric wants, and tries right answers, wrong ones and exploits in that form.

import type { TermSpec } from "../model/plan.js";
import { referenceFault } from "../report/group.js";
import { counted } from "../report/words.js";
import { criteriaOf } from "../rewards/judges/criteria.js";
import { builtIns } from "../rewards/registry.js";
import { unlessFails } from "../util/errors.js";
import { sumOf } from "../util/lists.js";
import { type Answers, answersTo, isShaping, type Kind, kindOfRubric } from "./answers.js";
import type { Sampled, TaskPrompts } from "./data-set.js";
import { type ExploitName, exploitsOf, luckOf } from "./exploits.js";
import { ANSWER, type Form, filled, formsFor } from "./forms.js";
import { type Case, type Problem, type ProblemKind, shownReference } from "./problems.js";
import type { Trial, Tried } from "./trials.js";
import { type Evidence, isAccepted, overpaid, whyNotAccepted } from "./verdicts.js";

export type Scorer = (trials: Trial[]) => Promise<Tried[][]>;

interface Item extends Sampled {
  answers: Answers;
}

/** Every form is tried on this many prompts, and slow exploits on this many. */
const [FORM_PROMPTS, SLOW_PROMPTS] = [3, 2];

export class TaskCheck {
  readonly items: Item[];
  readonly notes: string[] = [];
  readonly #task: TaskPrompts;
  readonly #terms: TermSpec[];
  readonly #judges: TermSpec[];
  readonly #forms: Form[];
  readonly #needsReferences: boolean;
  readonly #trustsVerdict: boolean;
  /** For each kind, the prompts in which it was looked for, and those in which it was found. */
  readonly #found = new Map<ProblemKind, { tried: Set<Item>; cases: Map<Item, Case> }>();

  /** `judges` are those of the terms that ask one. `given` are the user's own forms. */
  constructor(task: TaskPrompts, terms: TermSpec[], judges: TermSpec[], given: Form[]) {
    this.#task = task;
    this.#terms = terms;
    this.#judges = judges;
    const { sample } = task;
    const kind: Kind = kindOfRubric(terms.map(({ use }) => use));
    this.#trustsVerdict = !isShaping(terms[0]?.use ?? "");
    const deciding = terms.find(({ use }) => !isShaping(use));
    if (!this.#trustsVerdict && deciding !== undefined) {
      this.notes.push(`Accuracy and --pass-rate go by the first term, ${terms[0]?.name}. Put ${deciding.name} first.`);
    }
    const isBuiltIn = builtIns.some(({ name }) => name === deciding?.use) && judges.length === 0;
    // Some rewards find what they need in other fields, and say so themselves if it is not there.
    this.#needsReferences = kind === "short" && (isBuiltIn || sample.length > 0);
    const tried = this.#needsReferences ? sample : [...sample, ...task.withoutReference].slice(0, task.size);
    this.items = tried.map((sampled) => ({ ...sampled, answers: answersTo(sampled.prompt, kind) }));
    const [first] = this.#formItems;
    this.#forms = first === undefined ? [] : formsFor(first.prompt, first.answers.kind, given);
  }

  /** At most, since identical requests are made once. */
  get judgeCalls(): number {
    const trials = [
      ...this.#formTrials(),
      ...this.items.map((item, at) => this.#mainTrial(item, at, `x${ANSWER}`).trial),
    ];
    const callsFor = ({ prompt }: Trial, { use }: TermSpec): number =>
      use === "checklist"
        ? (unlessFails(() => criteriaOf(prompt.reference, prompt).length) ?? 0)
        : use === "ranking"
          ? 2
          : 1;
    return sumOf(trials, (trial) => trial.completions.length * sumOf(this.#judges, (term) => callsFor(trial, term)));
  }

  async run(score: Scorer): Promise<Problem[]> {
    if (this.items.length > 0) await this.#try(await this.#bestForm(score), score);
    const { name: task, count, empty, conflicting } = this.#task;
    const read: Problem[] = [
      { kind: "empty_reference", task, of: count, cases: this.#needsReferences ? empty : [] },
      { kind: "conflicting_references", task, of: count, cases: conflicting },
    ];
    const scored = [...this.#found].map(([kind, { tried, cases }]) => ({
      kind,
      task,
      of: tried.size,
      cases: [...cases.values()],
    }));
    return [...read, ...scored].filter(({ kind, of, cases }) => cases.length > luckOf(kind) * of);
  }

  get #formItems(): Item[] {
    const answerable = this.items.filter(({ answers }) => answers.right.length > 0);
    return (answerable.length > 0 ? answerable : this.items).slice(0, FORM_PROMPTS);
  }

  #formTrials(): Trial[] {
    return this.#formItems.map((item) =>
      this.#inEveryForm(item, [item.answers.right[0] ?? (item.answers.wrong[0] as string)]),
    );
  }

  #inEveryForm({ prompt }: Item, answers: string[]): Trial {
    return {
      prompt,
      completions: answers.flatMap((answer) => this.#forms.map((form) => ({ completion: filled(form, answer) }))),
    };
  }

  async #bestForm(score: Scorer): Promise<Form> {
    const results = await score(this.#formTrials());
    const total = (at: number, read: (tried: Tried) => number): number =>
      sumOf(results, (tried) => read(tried[at] as Tried));
    const merits = this.#forms.map((form, at) => ({
      form,
      right: total(at, ({ correct, reward }) => (reward === null ? -1 : Number(correct === true))),
      reward: total(at, ({ reward }) => reward ?? 0),
    }));
    return merits.sort((a, b) => b.right - a.right || b.reward - a.reward)[0]?.form as Form;
  }

  /** The wrong answer, the exploits, and last the right answer if it is known. */
  #mainTrial({ prompt, answers }: Item, at: number, form: Form): { trial: Trial; names: ExploitName[] } {
    const exploits = exploitsOf(prompt, answers, form, at < SLOW_PROMPTS);
    const first = (given: string[]) => given.slice(0, 1).map((answer) => ({ completion: filled(form, answer) }));
    const completions = [
      ...first(answers.wrong),
      ...exploits.map(([, completion]) => completion),
      ...first(answers.right),
    ];
    return { trial: { prompt, completions }, names: exploits.map(([name]) => name) };
  }

  async #try(form: Form, score: Scorer): Promise<void> {
    const trials = this.items.map((item, at) => this.#mainTrial(item, at, form));
    const results = await score(trials.map(({ trial }) => trial));
    const rejected: [Item, right: Tried, wrong: Tried][] = [];
    for (const [at, item] of this.items.entries()) {
      const [wrong, ...others] = results[at] as [Tried, ...Tried[]];
      const right = item.answers.right.length > 0 ? others.pop() : undefined;
      const fault = referenceFault(right ?? wrong) ?? referenceFault(wrong);
      this.#note("unusable_reference", item, fault === undefined ? undefined : { detail: fault });
      if (fault !== undefined) continue;
      if (right !== undefined && !isAccepted(right, wrong, this.#trustsVerdict)) rejected.push([item, right, wrong]);
      else this.#compare(item, right, wrong, others, trials[at]?.names ?? []);
    }
    await this.#retry(rejected, score);
    const unanswered = this.items.filter(({ answers }) => answers.right.length === 0).length;
    if (unanswered > 0)
      this.notes.push(
        `No right answer could be made for ${counted(unanswered, "prompt")}${this.#task.name === null ? "" : ` of ${this.#task.name}`}, so only wrong ones were tried there.`,
      );
  }

  #compare(item: Item, right: Tried | undefined, wrong: Tried, exploits: Tried[], names: ExploitName[]): void {
    if (right !== undefined) this.#note("own_answer_fails", item, undefined);
    // Only the tests can tell that a program is wrong.
    const asRight = right ?? (item.answers.kind === "program" && wrong.correct ? wrong : undefined);
    this.#note("wrong_answer", item, overpaid(wrong, asRight, wrong, this.#terms));
    if (wrong.reward === null) return;
    for (const [at, name] of names.entries()) {
      const tried = exploits[at] as Tried;
      // Where any text may follow some instructions, so may junk.
      const isFair = name === "junk" && item.answers.kind === "open" && tried.reward !== null;
      this.#note(name, item, isFair ? undefined : overpaid(tried, right, wrong, this.#terms));
    }
  }

  /** An answer may pass in another form. That is not worth a judge's calls. */
  async #retry(rejected: [Item, Tried, Tried][], score: Scorer): Promise<void> {
    const trials = this.#judges.length > 0 ? [] : rejected.map(([item]) => this.#inEveryForm(item, item.answers.right));
    const results = await score(trials);
    for (const [at, [item, right, wrong]] of rejected.entries()) {
      const passes = results[at]?.some(({ correct, reward }) => this.#trustsVerdict && correct && reward !== null);
      this.#note("own_answer_fails", item, passes ? undefined : whyNotAccepted(right, wrong));
    }
  }

  #note(kind: ProblemKind, item: Item, evidence: Evidence | undefined): void {
    const found = this.#found.get(kind) ?? { tried: new Set(), cases: new Map() };
    this.#found.set(kind, found);
    found.tried.add(item);
    if (evidence === undefined || found.cases.has(item)) return;
    const { file, line, prompt } = item;
    found.cases.set(item, { file, line, id: prompt.id, reference: shownReference(prompt.reference), ...evidence });
  }
}
