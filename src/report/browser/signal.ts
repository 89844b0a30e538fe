import * as Plot from "@observablehq/plot";
import { type Bin, GROUP_KINDS, type Groups, type Report, type Slice } from "../shape.js";
import { count, counted, decimal, percent, shareOf } from "../words.js";
import { addressOfView } from "./address.js";
import { card, figureLine, lacking, legend, line, note, section, swatch } from "./cards.js";
import { CHART_WIDTH, chart, histogram, SHARE_AXIS, splitBar, xAxis } from "./charts.js";
import { anchor, type Child, oneLine, table } from "./dom.js";
import { addressOf, figureLink, link } from "./links.js";
import { COLOURS, KINDS } from "./palette.js";
import { stepCards } from "./steps.js";

const REWARD = { name: "reward", colour: () => COLOURS.main };
const ADVANTAGE = { name: "advantage", colour: ({ most }: Bin) => (most > 0 ? COLOURS.right : COLOURS.wrong) };

export function signalSection(slice: Slice, report: Report): HTMLElement {
  const { groups, rewards, unscored } = slice.signal;
  const noGroups = () => lacking(slice.unavailable.groups);
  return section(
    "signal",
    "Is there signal?",
    card("Groups", 1, ...(groups ? kinds(groups) : [noGroups()])),
    card(
      "Rewards",
      1,
      rewards.length > 0 ? histogram(rewards, REWARD) : lacking("No rollout has a reward."),
      figureLine("Unscored, not drawn", unscored),
    ),
    card("Advantages", 1, ...(groups ? advantages(groups) : [noGroups()])),
    card("pass@k", 1, ...(groups ? passAtK(groups) : [noGroups()])),
    card("By task", 2, ...byTask(report)),
    ...stepCards(slice),
  );
}

function kindBar({ kinds }: Groups, width: number, height: number): Element {
  const segments = GROUP_KINDS.map((kind) => ({
    ...KINDS[kind],
    share: shareOf(kinds[kind]),
    title: `${KINDS[kind].label}: ${counted(kinds[kind].count, "group")}`,
    examples: kinds[kind].examples,
  }));
  return splitBar(segments, width, height);
}

function kinds(groups: Groups): Child[] {
  return [
    kindBar(groups, CHART_WIDTH, 40),
    ...GROUP_KINDS.map((kind) =>
      line(swatch(KINDS[kind]), figureLink(`Groups: ${KINDS[kind].label}`, groups.kinds[kind])),
    ),
    figureLine("Without signal", groups.no_signal),
  ];
}

function advantages({ advantages, zero_advantage: zero }: Groups): Child[] {
  return [
    advantages.length > 0 ? histogram(advantages, ADVANTAGE) : lacking("Every advantage is 0."),
    figureLine("Exactly 0, not drawn", zero),
  ];
}

function passAtK({ pass_at_k: points, kinds }: Groups): Child[] {
  type Point = (typeof points)[number];
  const [first] = points;
  if (first === undefined) return [lacking("No rollout has a verdict.")];
  // A k that few groups reach is measured on other prompts, so it is no part of the curve.
  const isTypical = ({ groups }: Point): boolean => groups >= 0.9 * first.groups;
  const title = ({ k, value, groups }: Point) => `pass@${k} is ${percent(value)}, over ${counted(groups, "group")}`;
  const at = { x: "k", y: "value" };
  const rare = points.filter((point) => !isTypical(point));
  return [
    chart({
      x: xAxis("k", { type: "point", padding: 0.4, ticks: points.map(({ k }) => k) }),
      y: SHARE_AXIS,
      marginTop: 20,
      marks: [
        Plot.line(points.filter(isTypical), { ...at, stroke: COLOURS.main }),
        Plot.dot(points, {
          ...at,
          r: 5,
          stroke: COLOURS.main,
          fill: (point: Point) => (isTypical(point) ? COLOURS.main : "var(--surface)"),
          title,
          href: (point: Point) =>
            addressOf(`${title(point)}. Mixed groups, which more tries solve`, kinds.mixed.examples),
        }),
        Plot.text(points, { ...at, text: ({ value }: Point) => percent(value), dy: -13 }),
      ],
    }),
    note(
      "The chance that one of k rollouts is right.",
      rare.length > 0 &&
        ` Hollow points cover only the groups that are large enough: ${rare.map(({ k, groups }) => `${count(groups)} at ${k}`).join(", ")}.`,
    ),
  ];
}

function byTask({ all: { signal: all }, tasks }: Report): Child[] {
  if (tasks.length === 0) return [lacking("Needs more than one task.")];
  const rows = tasks.map((slice): Child[] => {
    const { rollouts, right, mean_reward: mean, rewards, groups } = slice.signal;
    return [
      anchor(addressOfView({ task: slice.task ?? undefined }), oneLine("", slice.task ?? "")),
      count(rollouts),
      right.of > 0 ? link(`Right in ${slice.task}`, right.examples, percent(shareOf(right))) : "–",
      mean === null ? "–" : decimal(mean),
      groups && kindBar(groups, 170, 20),
      rewards.length > 0 && histogram(rewards, { ...REWARD, within: all.rewards }),
      groups?.advantages[0] && histogram(groups.advantages, { ...ADVANTAGE, within: all.groups?.advantages ?? [] }),
    ];
  });
  const headings = ["task", "rollouts", "right", "mean", "groups", "rewards", "advantages"];
  return [table("tasks", headings, rows), legend(Object.values(KINDS))];
}
