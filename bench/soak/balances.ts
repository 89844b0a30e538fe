// What the server's counters must equal once it is idle.
import { sumOf } from "../../src/util/lists.js";
import { TERMS } from "./rollouts.js";
import type { Traffic } from "./traffic.js";

/** The sum of a metric's series that have these labels. */
export type Total = (name: string, labels?: Record<string, string>) => number;
type Balance = [what: string, found: number, least: number, most?: number];

export const IDLE_GAUGES = ["groups_open", "calls_queued", "groups_unacknowledged", "buffered_bytes"];

export async function scrape(url: string): Promise<Total> {
  const text = await (await fetch(`${url}/metrics`)).text();
  const series = [...text.matchAll(/^rollscore_(\w+)(\{.*\})? (\S+)$/gm)];
  return (name, labels = {}) => {
    const named = series.filter(([, own]) => own === name);
    if (named.length === 0) throw new Error(`/metrics has no ${name}`);
    const wanted = Object.entries(labels).map(([label, value]) => `${label}="${value}"`);
    const chosen = named.filter(([, , own]) => wanted.every((label) => own?.includes(label)));
    return sumOf(chosen, ([, , , value]) => Number(value));
  };
}

export function balances(total: Total, traffic: Traffic): Balance[] {
  return [...betweenCounters(total), ...withClients(total, traffic)];
}

function betweenCounters(total: Total): Balance[] {
  const received = total("rollouts_received_total");
  const abandoned = total("rollouts_discarded_total", { reason: "abandoned" });
  return [
    ...IDLE_GAUGES.map((name): Balance => [name, total(name), 0]),
    ["received = emitted + abandoned", received, total("rollouts_emitted_total") + abandoned],
    ...TERMS.flatMap((term): Balance[] => [
      [`${term}: scores = received`, total("scores_total", { function: term }), received],
      [
        `${term}: failed = time-outs`,
        total("scores_total", { function: term, outcome: "failed" }),
        timeouts(total, term),
      ],
    ]),
    ["replies with status 500", total("http_responses_total", { status: "500" }), 0],
  ];
}

function withClients(total: Total, traffic: Traffic): Balance[] {
  const { streamed, asked, groupsSent, groupsSeen, duplicates, possibleDuplicates, rejected } = traffic;
  const discarded = (reason: string): number => total("rollouts_discarded_total", { reason });
  const lost = timeouts(total, "thread") + timeouts(total, "python");
  return [
    ...[streamed, asked].flatMap(({ run, sent, rows, wrong, hangs }): Balance[] => [
      [`${run}: received = sent`, total("rollouts_received_total", { run }), sent],
      [`${run}: emitted = sent`, total("rollouts_emitted_total", { run }), sent],
      [`${run}: rows read = sent`, rows, sent],
      [`${run}: wrong rows`, wrong, 0],
      [
        `${run}: unscored = hangs`,
        total("rollouts_emitted_total", { run, status: "unscored" }),
        sumOf(TERMS, (term) => hangs[term]),
      ],
    ]),
    ...Object.entries(groupsSent).flatMap(([closed_by, sent]): Balance[] => [
      [`closed by ${closed_by}: finished = sent`, total("groups_finished_total", { closed_by }), sent],
      [`closed by ${closed_by}: read = sent`, groupsSeen[closed_by] ?? 0, sent],
    ]),
    ["duplicates = those in receipts", discarded("duplicate"), duplicates, duplicates + possibleDuplicates],
    ["restarts = time-outs of threads and Python", total("worker_restarts_total"), lost],
    ["rejected = those in receipts", discarded("rejected"), rejected],
  ];
}

function timeouts(total: Total, term: string): number {
  return total("score_failures_total", { function: term, code: "timeout" });
}
