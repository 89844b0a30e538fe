// Links from figures to their examples. They are addresses, since that is what a chart's marks can carry.
import type { Figure, Pointer } from "../shape.js";
import { count, percent, shareOf } from "../words.js";
import { type Child, element } from "./dom.js";

export interface Selection {
  title: string;
  pointers: Pointer[];
  /** Which of them to show first. */
  at: number;
}

const selections = new Map<string, Selection>();

export function addressOf(title: string, pointers: Pointer[], at = 0): string | undefined {
  if (pointers.length === 0) return undefined;
  const address = `#examples-${selections.size}`;
  selections.set(address, { title, pointers, at });
  return address;
}

export function link(title: string, pointers: Pointer[], content: Child, at = 0): HTMLElement {
  const address = addressOf(title, pointers, at);
  if (address === undefined) return element("span", "", content);
  const anchor = element("a", "", content);
  anchor.href = address;
  return anchor;
}

/** Such as "12 of 300 (4%)". */
export function figureLink(title: string, figure: Figure): HTMLElement {
  const whole = element("span", "muted", ` of ${count(figure.of)} (${percent(shareOf(figure))})`);
  return element("span", "", link(title, figure.examples, count(figure.count)), whole);
}

export function onSelection(show: (selection: Selection) => void): void {
  document.addEventListener("click", (event) => {
    const selection = selections.get((event.target as Element).closest("a")?.getAttribute("href") ?? "");
    if (selection === undefined) return;
    event.preventDefault();
    show(selection);
  });
}
