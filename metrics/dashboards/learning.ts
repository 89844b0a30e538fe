import { board, distribution, figure, graph, row, stack } from "./panels.js";
import { mean, RUN, rate, share, signedMean, TASK } from "./queries.js";

const DECIDED = `${TASK}, outcome=~"correct|incorrect"`;
const SCORED = `${TASK}, outcome=~"correct|incorrect|shaped"`;
const meanReward = (by = ""): string => signedMean("reward_magnitude_total", rate("reward_count", TASK, by), by);
const groups = (spread: string): string => share("groups_finished_total", `spread="${spread}"`, TASK);
const unscored = (by = ""): string => share("rollouts_emitted_total", 'status="unscored"', TASK, by);
const unit = "percentunit";

export const learning = board("rollscore-learning", "rollscore: is the run learning?")
  .withPanel(figure({ title: "Step", description: "The last step seen." }, `max(rollscore_step{${RUN}})`))
  .withPanel(figure({ title: "Mean reward", description: "Over scored rollouts." }, meanReward()).decimals(3))
  .withPanel(figure({ title: "Groups with signal", description: "Their rewards differ.", unit }, groups("varied")))
  .withPanel(figure({ title: "Unscored", description: "Rollouts whose reward is null.", unit }, unscored()))

  .withRow(row("Reward"))
  .withPanel(
    graph(
      { title: "Mean reward by task", description: "Over scored rollouts." },
      { "{{run}} {{task}}": meanReward("run, task") },
    ),
  )
  .withPanel(
    graph(
      { title: "Mean of each term", description: "Before weights. A rising total can hide a term that is stuck." },
      { "{{function}}": signedMean("score_magnitude_total", rate("scores_total", SCORED, "function"), "function") },
    ),
  )
  .withPanel(distribution({ title: "Rewards", description: "Rollouts a second in each bucket." }, "reward"))

  .withRow(row("Signal"))
  .withPanel(
    stack(
      {
        title: "Groups",
        description: "A flat group has no gradient: all right is too easy, all wrong too hard.",
        unit,
      },
      {
        varied: groups("varied"),
        "all right": groups("flat_correct"),
        "all wrong": groups("flat_wrong"),
        "otherwise flat": groups("flat_other"),
        "too few scored": groups("too_few"),
      },
    ).max(1),
  )
  .withPanel(
    graph(
      { title: "Deviation within groups", description: "The mean of each group's sample deviation." },
      { "{{task}}": mean("group_reward_stddev", TASK, "task") },
    ),
  )
  .withPanel(distribution({ title: "Advantages", description: "Their absolute values." }, "advantage_magnitude"))

  .withRow(row("Completions"))
  .withPanel(
    graph(
      { title: "Correct", description: "Of the rollouts that each term decided.", unit },
      { "{{task}} {{function}}": share("scores_total", 'outcome="correct"', DECIDED, "task, function") },
    ),
  )
  .withPanel(
    graph(
      { title: "Cut off", description: "Rollouts that hit the length limit, or were stopped for repeating.", unit },
      { "{{task}}": share("rollouts_received_total", 'finish_reason=~"length|repetition"', TASK, "task") },
    ),
  )
  .withPanel(
    graph(
      { title: "Aborted and unscored", description: "Shares of all rollouts.", unit },
      {
        aborted: share("rollouts_received_total", 'finish_reason="abort"', TASK),
        "unscored: {{task}}": unscored("task"),
      },
    ),
  )
  .withPanel(
    distribution(
      { title: "Length in tokens", description: "Of rollouts that state completion_tokens." },
      "completion_tokens",
    ),
  );
