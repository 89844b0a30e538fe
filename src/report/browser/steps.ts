import * as Plot from "@observablehq/plot";
import type { Slice, StepBin } from "../shape.js";
import { count, decimal, percent } from "../words.js";
import { card, lacking, legend } from "./cards.js";
import { CHART_WIDTH, COUNT_AXIS, chart, columns, rangeOf, SHARE_AXIS, xAxis } from "./charts.js";
import { type Category, COLOURS, KINDS, SIGN_CATEGORIES } from "./palette.js";

type Read = (bin: StepBin) => number | null | undefined;

export function stepCards({ signal: { steps }, unavailable }: Slice): HTMLElement[] {
  if (steps === null) return [card("Over steps", 3, lacking(unavailable.steps))];
  if (steps.length === 1)
    return [card("Over steps", 3, lacking(`Needs more than one step. This is step ${steps[0]?.least}.`))];
  return [
    card("Reward over steps", "quarter", ...rewardOverSteps(steps)),
    card(
      "Accuracy over steps",
      "quarter",
      overSteps(
        steps,
        SHARE_AXIS,
        curve(steps, (bin) => bin.accuracy, COLOURS.right),
        (bin) => `accuracy ${shown(bin.accuracy, percent)}`,
      ),
    ),
    card("Groups over steps", "quarter", ...shares(steps, KINDS, (bin) => bin.groups)),
    card("Advantages over steps", "quarter", ...shares(steps, SIGN_CATEGORIES, (bin) => bin.advantages)),
  ];
}

export function lengthOverSteps(steps: StepBin[], unit: string): Element {
  const marks = curve(steps, (bin) => bin.mean_length, COLOURS.main);
  return overSteps(
    steps,
    { ...COUNT_AXIS, zero: true },
    marks,
    (bin) => `${shown(bin.mean_length, count)} ${unit}`,
    CHART_WIDTH,
  );
}

function shown(value: number | null | undefined, show: (value: number) => string): string {
  return value === null || value === undefined ? "unknown" : show(value);
}

const middle = ({ least, most }: StepBin): number => (least + most) / 2;
const edges = ({ from, to }: StepBin): [number, number] => [from - 0.5, to - 0.5];

function overSteps(
  steps: StepBin[],
  y: Plot.ScaleOptions,
  marks: Plot.Markish[],
  describe: (bin: StepBin) => string,
  width = 270,
) {
  const title = (bin: StepBin): string => `step ${rangeOf(bin, count)}: ${describe(bin)}`;
  return chart({
    width,
    x: xAxis("step", { ticks: 4, tickFormat: (step: number) => (Number.isInteger(step) ? count(step) : "") }),
    y,
    marks: [...marks, columns(steps, edges, title)],
  });
}

function curve(steps: StepBin[], y: Read, colour: string): Plot.Markish[] {
  return [Plot.line(steps, { x: middle, y, stroke: colour }), Plot.dot(steps, { x: middle, y, fill: colour, r: 2 })];
}

function rewardOverSteps(steps: StepBin[]): Element[] {
  const band = Plot.areaY(steps, {
    x: middle,
    y1: ({ reward }: StepBin) => reward && Math.max(reward.least, reward.mean - reward.std),
    y2: ({ reward }: StepBin) => reward && Math.min(reward.most, reward.mean + reward.std),
    fill: COLOURS.band,
  });
  const marks = [band, ...curve(steps, ({ reward }) => reward?.mean, COLOURS.main)];
  return [
    overSteps(
      steps,
      { label: null, grid: true, ticks: 4 },
      marks,
      ({ reward }) => `mean reward ${shown(reward?.mean, decimal)}`,
    ),
    legend([
      { label: "mean", colour: COLOURS.main },
      { label: "one deviation", colour: COLOURS.band },
    ]),
  ];
}

function shares<Key extends string>(
  steps: StepBin[],
  categories: Record<Key, Category>,
  read: (bin: StepBin) => Record<Key, number>,
): Element[] {
  const keys = Object.keys(categories) as Key[];
  const parts = steps.flatMap((bin) =>
    keys.map((key) => ({ x1: edges(bin)[0], x2: edges(bin)[1], amount: read(bin)[key], ...categories[key] })),
  );
  if (parts.every(({ amount }) => amount === 0)) return [lacking("Needs groups.")];
  const bars = Plot.rectY(parts, {
    x1: "x1",
    x2: "x2",
    y: "amount",
    fill: "colour",
    offset: "normalize",
    shapeRendering: "crispEdges",
  });
  const describe = (bin: StepBin) => keys.map((key) => `${count(read(bin)[key])} ${categories[key].label}`).join(", ");
  return [overSteps(steps, SHARE_AXIS, [bars], describe), legend(Object.values(categories))];
}
