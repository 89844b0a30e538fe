import type { Figure, Reason } from "../shape.js";
import { count } from "../words.js";
import { type Child, element, oneLine } from "./dom.js";
import { figureLink, link } from "./links.js";
import type { Category } from "./palette.js";

export function section(id: string, question: string, ...cards: Child[]): HTMLElement {
  const made = element("section", "", element("h2", "", question), element("div", "cards", ...cards));
  made.id = id;
  return made;
}

/** A number for `span` is in thirds of the page. */
export function card(title: string, span: 1 | 2 | 3 | "quarter", ...content: Child[]): HTMLElement {
  return element("div", `card span-${span}`, element("h3", "", title), ...content);
}

export function note(...content: Child[]): HTMLElement {
  return element("p", "note", ...content);
}

/** Stands where a figure would, had the input been able to give it. */
export function lacking(need: string | undefined): HTMLElement {
  return element("p", "lacking", need ?? "There is nothing to show.");
}

export function line(label: Child, value: Child): HTMLElement {
  return element("div", "line", element("span", "", label), element("span", "value", value));
}

export function figureLine(label: string, figure: Figure | null): Child {
  return figure !== null && figure.of > 0 && line(label, figureLink(label, figure));
}

export function reasonLines(reasons: Reason[]): HTMLElement[] {
  return reasons.map((reason) =>
    line(oneLine("reason", reason.text), link(reason.text, reason.examples, count(reason.count))),
  );
}

export function swatch({ label, colour }: Category): HTMLElement {
  const patch = element("span", "swatch");
  patch.style.background = colour;
  return element("span", "key", patch, label);
}

export function legend(categories: Category[]): HTMLElement {
  return note(...categories.map(swatch));
}
