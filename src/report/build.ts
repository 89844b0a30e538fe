// From a run's groups to its report.

import type { Settings } from "../config/settings.js";
import { router } from "../rewards/router.js";
import { type ChosenEstimator, chosen, estimatorOf, oldAdvantages, withAdvantages } from "./advantages.js";
import type { Comparison } from "./audit/against.js";
import { Audit } from "./audit/audit.js";
import { inspect } from "./audit/inspect.js";
import type { AuditOptions } from "./audit/slice.js";
import type { RunGroup } from "./group.js";
import type { List } from "./lists.js";
import type { Report, Source } from "./shape.js";

/** A scored run's estimator is told from this many groups with advantages, or from what this many rows hold. */
const TELLING_GROUPS = 20;
const MAX_HELD_ROWS = 20_000;

export class ReportBuilder {
  rollouts = 0;
  readonly #audit: Audit;
  readonly #options: AuditOptions;
  readonly #configured: ChosenEstimator | undefined;
  readonly #scoredNow: boolean;
  #estimator: ChosenEstimator | undefined;
  /** The first groups, until the estimator is known. */
  #held: RunGroup[] | undefined;
  readonly #telling: RunGroup[] = [];
  readonly #lists: readonly List[];

  constructor(settings: Settings, scoredNow: boolean, comparison: Comparison | undefined, lists: readonly List[] = []) {
    this.#lists = lists;
    this.#options = { comparison, weightsOf: configuredWeights(settings) };
    this.#audit = new Audit(this.#options);
    this.#configured = settings.estimator && chosen(settings.estimator, settings.estimatorOptions);
    this.#scoredNow = scoredNow;
    if (scoredNow) this.#estimator = this.#configured;
    else if (comparison !== undefined) this.#held = [];
  }

  add(given: RunGroup): void {
    const group = given.lacksAdvantages ? withAdvantages(given, this.#configured) : given;
    this.rollouts += group.members.length;
    if (this.#held === undefined) {
      this.#pass(group);
      return;
    }
    this.#held.push(group);
    if (group.whole && group.members.some(({ advantage }) => advantage)) this.#telling.push(group);
    if (this.#telling.length === TELLING_GROUPS || this.rollouts >= MAX_HELD_ROWS) this.#release();
  }

  report(source: Omit<Source, "estimator" | "scored_now">): Report {
    this.#release();
    return this.#audit.report({ ...source, scored_now: this.#scoredNow, estimator: this.#estimator?.name ?? null });
  }

  #release(): void {
    const held = this.#held;
    if (held === undefined) return;
    this.#held = undefined;
    if (held[0]?.members[0]?.advantage !== undefined) {
      this.#estimator = estimatorOf(this.#telling, this.#configured, this.#options.weightsOf);
    }
    for (const group of held) this.#pass(group);
  }

  #pass(group: RunGroup): void {
    const inspected = inspect(
      group,
      this.#options.comparison && this.#estimator && oldAdvantages(group, this.#estimator),
    );
    this.#audit.add(inspected);
    for (const list of this.#lists) list.add(inspected);
  }
}

function configuredWeights({ plan: { rubrics } }: Settings): AuditOptions["weightsOf"] {
  // A scored run may have tasks that the configuration at hand does not.
  const route = router([...rubrics.map(({ task }) => task), "default"]);
  return (task, names) => {
    const terms = rubrics[route(task)]?.terms ?? [];
    const weights = names.map((name) => terms.find((term) => term.name === name)?.weight);
    return weights.every((weight) => weight !== undefined) ? weights : undefined;
  };
}
