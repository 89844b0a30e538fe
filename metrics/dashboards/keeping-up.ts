import { board, figure, graph, row, stack } from "./panels.js";
import { level, quantile, RUN, rate, TASK } from "./queries.js";

const workerUse = `${rate("worker_busy_seconds_total")} / ${level("workers")}`;
const lag = (share: number): string => quantile(share, "group_lag_seconds", TASK);
const sandboxed = (query: string): string => `${query} and on (function) rollscore_sandboxes`;
const byTerm = (histogram: string, filtered = (query: string): string => query) => ({
  "{{function}} median": filtered(quantile(0.5, histogram, "", "function")),
  "{{function}} p99": filtered(quantile(0.99, histogram, "", "function")),
});

export const keepingUp = board("rollscore-keeping-up", "rollscore: is the scorer keeping up?")
  .withPanel(
    figure({ title: "Rollouts", description: "Scored a second.", unit: "ops" }, rate("rollouts_received_total", TASK)),
  )
  .withPanel(
    figure({ title: "Delay, p99", description: "From a group's closing to its emission.", unit: "s" }, lag(0.99)),
  )
  .withPanel(figure({ title: "Worker use", description: "Over all runs.", unit: "percentunit" }, workerUse))
  .withPanel(figure({ title: "Open groups", description: "Over all runs." }, level("groups_open")))

  .withRow(row("Flow"))
  .withPanel(
    stack(
      { title: "Throughput", description: "Rollouts scored a second.", unit: "ops" },
      { "{{run}} {{task}}": rate("rollouts_received_total", TASK, "run, task") },
    ),
  )
  .withPanel(
    graph(
      { title: "The delay we add", description: "From the arrival of what closed a group to its emission.", unit: "s" },
      { median: lag(0.5), p99: lag(0.99) },
    ),
  )
  .withPanel(
    graph(
      { title: "Waiting for the generator", description: "From a group's first rollout to its closing.", unit: "s" },
      { median: quantile(0.5, "group_fill_seconds", TASK), p99: quantile(0.99, "group_fill_seconds", TASK) },
    ),
  )
  .withPanel(
    stack(
      { title: "How groups close", description: "A time-out means that rollouts were lost or slow.", unit: "ops" },
      { "{{closed_by}}": rate("groups_finished_total", TASK, "closed_by") },
    ),
  )
  .withPanel(
    graph(
      { title: "Queues", description: "Unacknowledged groups grow when the trainer is behind." },
      {
        "rollouts to score": level("calls_queued"),
        "open groups": level("groups_open"),
        // Every server on NATS sees the same ones.
        "unacknowledged: {{run}}": `max by (run) (rollscore_groups_unacknowledged{${RUN}})`,
      },
    ),
  )
  .withPanel(
    graph(
      { title: "Responses", description: "429 is push-back. Only rollscore serve has these.", unit: "reqps" },
      { "{{route}} {{status}}": rate("http_responses_total", 'route!~"/metrics|/healthz|/readyz"', "route, status") },
    ),
  )

  .withRow(row("Workers, over all runs"))
  .withPanel(
    graph(
      { title: "Use and back-pressure", description: "Shares of the time.", unit: "percentunit" },
      {
        "workers busy": workerUse,
        "input paused": "max(rate(rollscore_input_paused_seconds_total[$__rate_interval]))",
      },
    ).min(0),
  )
  .withPanel(
    graph(
      { title: "Waiting", description: "From arrival to the start of a call.", unit: "s" },
      byTerm("queue_duration_seconds"),
    ),
  )
  .withPanel(
    graph({ title: "Working", description: "The length of a call.", unit: "s" }, byTerm("score_duration_seconds")),
  )

  .withRow(row("Judges, over all runs"))
  .withPanel(
    stack(
      { title: "Judge requests", description: "Retries mean that the endpoint is at its limit.", unit: "reqps" },
      { "{{function}}: {{outcome}}": rate("judge_requests_total", "", "function, outcome") },
    ),
  )
  .withPanel(
    graph({ title: "Judge delay", description: "Of answered requests.", unit: "s" }, byTerm("judge_duration_seconds")),
  )
  .withPanel(
    graph(
      { title: "Judge tokens", description: "A second, as the endpoint reports them." },
      { "{{function}}: {{kind}}": rate("judge_tokens_total", "", "function, kind") },
    ),
  )

  .withRow(row("Sandboxes, over all runs"))
  .withPanel(
    graph(
      { title: "Sandbox use", description: "More calls than sandboxes means that programs wait for one." },
      {
        "{{function}}: calls under way": sandboxed(rate("score_duration_seconds_sum", "", "function")),
        "{{function}}: sandboxes": "sum by (function) (rollscore_sandboxes)",
      },
    ).min(0),
  )
  .withPanel(
    graph(
      { title: "Time for a program", description: "For all of its tests.", unit: "s" },
      byTerm("score_duration_seconds", sandboxed),
    ),
  )
  .withPanel(
    graph(
      { title: "Programs", description: "Failed is a fault of the tests or the sandbox.", unit: "ops" },
      { "{{function}}: {{outcome}}": sandboxed(rate("scores_total", "", "function, outcome")) },
    ),
  )

  .withRow(row("Faults, over all runs"))
  .withPanel(
    graph(
      { title: "Failed scores and restarts", description: "Only the causes that have occurred.", unit: "ops" },
      {
        "{{function}}: {{code}}": `${rate("score_failures_total", "", "function, code")} > 0`,
        "worker restarts: {{reason}}": rate("worker_restarts_total", "", "reason"),
      },
    ),
  )
  .withPanel(
    graph(
      {
        title: "Discards and fallbacks",
        description: "Input that gave no row, and rewards that stood in for null.",
        unit: "ops",
      },
      {
        "{{reason}}": rate("rollouts_discarded_total", "", "reason"),
        "not recorded": rate("rollouts_recorded_total", 'outcome="left_out"'),
        "fallback: {{route}}": rate("fallbacks_total", "", "route"),
      },
    ),
  )
  .withPanel(
    graph(
      {
        title: "Memory",
        description: "Buffered is unscored input, open groups and unacknowledged groups.",
        unit: "bytes",
      },
      { resident: level("resident_memory_bytes"), buffered: level("buffered_bytes") },
    ).min(0),
  );
