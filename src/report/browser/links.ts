// Links from figures to their examples. They are addresses, since that is what a chart's marks can carry.
import type { Example, Figure, Pointer } from "../shape.js";
import { count, percent, shareOf } from "../words.js";
import { addressOfView, type View } from "./address.js";
import { anchor, type Child, element } from "./dom.js";
import { report } from "./report.js";

export interface Selection {
  title: string;
  pointers: Pointer[];
}

/** Those of the task that is shown, by the name that addresses have for them. */
export const selections = new Map<string, Selection>();
let shownTask: string | undefined;

/** Call it before a task's figures are drawn. */
export function beginLinks(task: string | undefined): void {
  selections.clear();
  shownTask = task;
}

export function viewOfExample(index: number, more: View = {}): View {
  const { group, step } = report.examples[index] as Example;
  return { task: shownTask, ...more, group, step: step?.toString() };
}

export function addressOf(title: string, pointers: Pointer[], at = 0): string | undefined {
  const pointer = pointers[at];
  if (pointer === undefined) return undefined;
  let name = title;
  for (let twin = 2; (selections.get(name)?.pointers ?? pointers) !== pointers; twin++) name = `${title} ${twin}`;
  selections.set(name, { title, pointers });
  return addressOfView(viewOfExample(pointer.example, { count: name, at: String(at) }));
}

export function link(title: string, pointers: Pointer[], content: Child, at = 0): HTMLElement {
  const address = addressOf(title, pointers, at);
  return address === undefined ? element("span", "", content) : anchor(address, content);
}

/** Such as "12 of 300 (4%)". */
export function figureLink(title: string, figure: Figure): HTMLElement {
  const whole = element("span", "muted", ` of ${count(figure.of)} (${percent(shareOf(figure))})`);
  return element("span", "", link(title, figure.examples, count(figure.count)), whole);
}
