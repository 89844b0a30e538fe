// Advantages that the input lacks: those that a dump's own rewards would have given, and those of recorded rewards.
import type { Estimator, Members } from "../advantages/estimator.js";
import { estimators } from "../advantages/registry.js";
import { moments } from "../advantages/statistics.js";
import { countedValue } from "../model/term-result.js";
import { ConfigError } from "../util/errors.js";
import type { AuditOptions } from "./audit/slice.js";
import type { Member, RunGroup } from "./group.js";

export interface ChosenEstimator {
  name: string;
  estimator: Estimator;
  options: Record<string, unknown>;
}

export function chosen(estimator: Estimator, options: Record<string, unknown>): ChosenEstimator {
  const name = [...estimators].find(([, known]) => known === estimator)?.[0] as string;
  return { name, estimator, options };
}

/** Nothing unless the whole group has old rewards: a gap would move the baseline, and pass for a change. */
export function oldAdvantages({ members, whole }: RunGroup, by: ChosenEstimator): number[] | undefined {
  const rewards = members.map(({ facts }) => facts.old).filter((old) => typeof old === "number");
  if (!whole || rewards.length < members.length || members[0]?.advantage === undefined) return undefined;
  return estimated(by, members, rewards, () => [{ weight: 1, values: rewards }]);
}

/** Where the estimator needs more than the group has, an advantage is the distance from the group's mean. */
export function withAdvantages(group: RunGroup, by: ChosenEstimator | undefined): RunGroup {
  const scored = group.members.filter(({ reward }) => reward !== null);
  const rewards = scored.map(({ reward }) => reward as number);
  const { mean } = moments(rewards);
  const advantages =
    by && scored.length > 0 ? estimated(by, scored, rewards, () => [{ weight: 1, values: rewards }]) : [];
  for (const member of group.members) member.advantage = 0;
  for (const [at, member] of scored.entries()) member.advantage = advantages?.[at] ?? (rewards[at] as number) - mean;
  return group;
}

/** Rows do not name their estimator, so this finds the one that gives their advantages. The configured one goes first. */
export function estimatorOf(
  groups: RunGroup[],
  configured: ChosenEstimator | undefined,
  weightsOf: AuditOptions["weightsOf"],
): ChosenEstimator {
  if (configured !== undefined && !isByGroup(configured)) return configured;
  const usual = [...estimators.values()].map((estimator) => chosen(estimator, estimator.options.parse({})));
  const grpo = usual[0] as ChosenEstimator;
  const population = { ...grpo, options: { ...grpo.options, std: "population" } };
  const gives = (candidate: ChosenEstimator, { members, task }: RunGroup): boolean => {
    const scored = members.filter(({ reward }) => reward !== null);
    const names = Object.keys(members[0]?.scores ?? {});
    const terms = () =>
      names.map((name, index) => ({
        weight: weightsOf(task, names)?.[index] ?? 1,
        values: scored.map(({ scores }) => (scores[name] ? countedValue(scores[name]) : null)),
      }));
    const advantages = estimated(
      candidate,
      scored,
      scored.map(({ reward }) => reward as number),
      terms,
    );
    // Loose enough for another epsilon, which changes no sign.
    const isClose = ({ advantage = 0 }: Member, at: number): boolean =>
      Math.abs(advantage - (advantages?.[at] ?? Number.NaN)) <= 0.01 * Math.abs(advantage) + 1e-9;
    return scored.every(isClose);
  };
  const found = [configured ?? grpo, ...usual, population].find((candidate) =>
    groups.every((group) => gives(candidate, group)),
  );
  if (found !== undefined) return found;
  throw new ConfigError(
    "--against needs the run's estimator, but none gives the advantages in these rows. Pass the run's --config, or its " +
      "--advantage and --set; opo and remax also need their field kept, as by --keep all",
  );
}

function estimated(
  { estimator, options }: ChosenEstimator,
  members: Member[],
  rewards: number[],
  terms: Members["terms"],
): number[] | undefined {
  if (!isByGroup({ estimator, options })) return undefined;
  const { mean, std, flat } = moments(rewards);
  if (flat && !estimator.outsideBaseline) return rewards.map(() => 0);
  const { input } = estimator;
  const inputs = input === undefined ? [] : members.map((member) => member.estimatorInput(input));
  const known = inputs.filter((value) => value !== undefined);
  if (known.length < inputs.length) return undefined;
  return estimator.estimate({ mean, std, flat, rewards, inputs: () => known, terms, turns: () => [] }, options);
}

/** The report has one group at a time, and one row of each trajectory. */
function isByGroup({ estimator, options }: Omit<ChosenEstimator, "name">): boolean {
  return estimator.byTurn === undefined && estimator.overStep?.(options) === undefined;
}
