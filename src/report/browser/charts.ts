// What the charts have in common.
import * as Plot from "@observablehq/plot";
import type { Bin, Pointer } from "../shape.js";
import { counted, decimal, percent } from "../words.js";
import { addressOf } from "./links.js";
import { type Category, COLOURS } from "./palette.js";

/** That of a card which takes a third of the page. */
export const CHART_WIDTH = 370;

export const COUNT_AXIS: Plot.ScaleOptions = {
  label: null,
  grid: true,
  ticks: 4,
  tickFormat: (value: number) =>
    Number.isInteger(value) ? value.toLocaleString("en-US", { notation: "compact" }) : "",
};
export const SHARE_AXIS: Plot.ScaleOptions = { label: null, grid: true, ticks: 4, domain: [0, 1], tickFormat: percent };

export function chart(options: Plot.PlotOptions): Element {
  const style = { fontSize: "11px", fontFamily: "inherit" };
  return Plot.plot({
    width: CHART_WIDTH,
    height: 170,
    marginLeft: 42,
    marginTop: 12,
    marginBottom: 34,
    style,
    ...options,
  });
}

export function xAxis(label: string, more: Plot.ScaleOptions = {}): Plot.ScaleOptions {
  return { label, labelAnchor: "center", labelArrow: "none", ticks: 6, ...more };
}

export function rangeOf({ least, most }: Bin, show = decimal): string {
  return show(least) === show(most) ? show(least) : `${show(least)} to ${show(most)}`;
}

/** Columns of full height, so that even a bar too low to see has a tooltip and leads to its examples. */
export function columns<Item extends { examples: Pointer[] }>(
  items: Item[],
  edges: (item: Item) => [number, number],
  title: (item: Item) => string,
): Plot.Markish {
  return Plot.rect(items, {
    x1: (item: Item) => edges(item)[0],
    x2: (item: Item) => edges(item)[1],
    fill: "transparent",
    className: "column",
    title,
    href: (item: Item) => addressOf(title(item), item.examples),
  });
}

interface HistogramOptions {
  name: string;
  colour(bin: Bin): string;
  /** For a small one without axes, to stand in a table: the bins whose range it shares. */
  within?: Bin[];
}

export function histogram(bins: Bin[], { name, colour, within }: HistogramOptions): Element {
  const all = within ?? bins;
  const [low, high] = [all[0]?.least ?? 0, all.at(-1)?.most ?? 0];
  const span = high - low || Math.max(1, Math.abs(high));
  // A bin of one value is drawn at that value, as with rewards of 0 and 1.
  const discrete = bins.every(({ least, most }) => least === most);
  const edges = (bin: Bin): [number, number] => {
    const half = Math.max(discrete ? 0 : (bin.to - bin.from) / 2, span / (discrete && all.length <= 2 ? 16 : 70));
    const middle = discrete ? bin.least : (bin.from + bin.to) / 2;
    return [middle - half, middle + half];
  };
  const tallest = Math.max(...bins.map(({ count }) => count));
  const domain = low === high ? [low - span, high + span] : [low - span / 14, high + span / 14];
  const marks = [
    Plot.rectY(bins, {
      x1: (bin: Bin) => edges(bin)[0],
      x2: (bin: Bin) => edges(bin)[1],
      // A rare value must not vanish.
      y: (bin: Bin) => Math.max(bin.count, tallest / (within ? 25 : 100)),
      fill: colour,
      insetRight: 0.5,
    }),
    Plot.ruleY([0], { stroke: COLOURS.neutral }),
    columns(bins, edges, (bin) => `${name} ${rangeOf(bin)}: ${counted(bin.count, "rollout")}`),
  ];
  if (within === undefined) return chart({ x: xAxis(name, { domain }), y: COUNT_AXIS, marks });
  return Plot.plot({ width: 170, height: 28, margin: 1, x: { axis: null, domain }, y: { axis: null }, marks });
}

interface Segment extends Category {
  share: number;
  title: string;
  examples: Pointer[];
}

/** One bar, split into shares. */
export function splitBar(segments: Segment[], width: number, height: number): Element {
  const drawn = segments.filter(({ share }) => share > 0);
  const text = ({ share }: Segment): string => (share * width > 34 ? percent(share) : "");
  const href = ({ title, examples }: Segment) => addressOf(title, examples);
  return Plot.plot({
    width,
    height,
    margin: 0,
    x: { axis: null, domain: [0, 1] },
    style: { fontSize: "11px", fontWeight: "600", fontFamily: "inherit" },
    marks: [
      Plot.barX(drawn, { x: "share", fill: "colour", title: "title", href }),
      Plot.textX(drawn, Plot.stackX({ x: "share", text, fill: "white", pointerEvents: "none" })),
    ],
  });
}

/** Tab passes a chart in one step, and the arrow keys move among its marks. */
export function oneTabStop(svg: SVGSVGElement): void {
  const links = [...svg.querySelectorAll<SVGAElement>("a")];
  const allow = (place: number): void => {
    for (const [at, link] of links.entries()) link.tabIndex = at === place ? 0 : -1;
  };
  allow(0);
  svg.addEventListener("keydown", (event) => {
    const at = links.indexOf(event.target as SVGAElement);
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: links.length - 1 }[event.key] ?? -1;
    if (links[next] === undefined) return;
    event.preventDefault();
    allow(next);
    links[next].focus();
  });
}
