import * as Plot from "@observablehq/plot";
import type { Length, Slice, Term } from "../shape.js";
import { count, counted, decimal, percent } from "../words.js";
import { card, figureLine, lacking, note, reasonLines, section } from "./cards.js";
import { chart, columns, rangeOf, xAxis } from "./charts.js";
import { type Child, element, oneLine, table } from "./dom.js";
import { link } from "./links.js";
import { COLOURS } from "./palette.js";
import { lengthOverSteps } from "./steps.js";

export function gamingSection({ gaming, signal: { steps }, unavailable }: Slice): HTMLElement {
  const { length, terms, no_answer: noAnswer, identical } = gaming;
  const overSteps =
    length && steps?.[1] && card(`Mean ${length.unit} over steps`, 1, lengthOverSteps(steps, length.unit));
  const answers = noAnswer
    ? [figureLine("Completions with none", noAnswer), ...reasonLines(noAnswer.reasons)]
    : [lacking(unavailable.answers)];
  const repeats = identical
    ? [
        figureLine("Repeat another", identical.rollouts),
        figureLine("Groups that are all alike", identical.whole_groups),
      ]
    : [lacking(unavailable.identical)];
  const failures = terms.flatMap(({ name, failures }) =>
    failures.map((failure) => ({ ...failure, text: `${name} failed with ${failure.text}` })),
  );
  return section(
    "gaming",
    "Is the reward being gamed?",
    card("Mean reward against length", 1, ...(length ? rewardByLength(length) : [lacking(unavailable.length)])),
    overSteps,
    card("No answer", 1, ...answers, figureLine("Hit the length limit", gaming.cut_off)),
    card("Identical completions in a group", 1, ...repeats),
    card(
      "Terms",
      overSteps ? 2 : 3,
      termTable(terms),
      ...reasonLines(failures),
      terms.length > 1 &&
        figureLine("Mixed groups where a wrong rollout outscores a right one", gaming.wrong_beats_right),
      note("A term's share is its part of the reward's variance within groups, which is what the policy learns from."),
    ),
  );
}

function rewardByLength({ unit, bins, correlation, longest_wins: longest, shortest_wins: shortest }: Length): Child[] {
  type Point = (typeof bins)[number];
  const edges = ({ from, to }: Point): [number, number] => [from + 1, to + 1];
  const at = { x: (bin: Point) => Math.sqrt((bin.from + 1) * (bin.to + 1)), y: "mean_reward" };
  const title = (bin: Point): string =>
    `${rangeOf(bin, count)} ${unit}: mean reward ${decimal(bin.mean_reward)} over ${counted(bin.count, "rollout")}`;
  return [
    chart({
      x: xAxis(`${unit} (a dot's area is its count)`, { type: "log", ticks: 4, tickFormat: "~s" }),
      y: { label: null, grid: true, ticks: 4, zero: true, nice: true },
      r: { range: [0, 9] },
      marks: [
        Plot.line(bins, { ...at, stroke: COLOURS.neutral }),
        Plot.dot(bins, { ...at, r: "count", fill: COLOURS.main, stroke: COLOURS.main }),
        columns(bins, edges, title),
      ],
    }),
    figureLine("Longest has the top reward", longest),
    figureLine("Shortest has the top reward", shortest),
    correlation !== null && note(`Both are of groups with signal. Within groups, r = ${correlation.toFixed(2)}.`),
  ];
}

function termTable(terms: Term[]): HTMLElement {
  const rows = terms.map((term): Child[] => [
    link(`The term ${term.name}`, term.examples, oneLine("", term.name)),
    shareBar(term.variance_share),
    term.mean === null ? "–" : decimal(term.mean),
    count(term.scored),
    count(term.skipped),
    link(
      `The term ${term.name} failed`,
      term.failures.flatMap(({ examples }) => examples),
      count(term.failed),
    ),
    element("span", "", ...term.stuck.map((stuck) => stuckLink(term.name, stuck)), term.stuck.length === 0 && "no"),
  ]);
  return table("terms", ["term", "share of variance", "mean", "scored", "skipped", "failed", "stuck"], rows);
}

function stuckLink(name: string, { task, value, examples }: Term["stuck"][number]): HTMLElement {
  const text = `${value === null ? "without a value" : `at ${decimal(value)}`}${task === null ? "" : ` in ${task}`}`;
  return link(`The term ${name} is stuck ${text}`, examples, oneLine("", text));
}

function shareBar(share: number | null): HTMLElement {
  if (share === null) return oneLine("muted", "unknown: no variance, or weights need --config");
  const bar = element("span", "meter");
  bar.style.width = `${Math.min(Math.abs(share), 1) * 150}px`;
  bar.style.background = share < 0 ? COLOURS.wrong : COLOURS.main;
  return element("span", "", bar, percent(share));
}
