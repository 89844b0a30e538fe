// Shows a count's examples, one group at a time, and offers the ids of all that it counted.
import type { IdList, Pointer } from "../shape.js";
import { count } from "../words.js";
import { currentView, go, type View } from "./address.js";
import { button, type Child, element, folded } from "./dom.js";
import { selections, viewOfExample } from "./links.js";
import { report } from "./report.js";
import { groupView } from "./rollouts.js";

export class Viewer {
  readonly dialog = element("dialog", "");
  // The header's controls stay the same elements, and so keep the focus.
  readonly #title = element("h2", "");
  readonly #place = element("span", "muted");
  readonly #steps = element(
    "nav",
    "",
    button("", "Previous", () => this.#move(-1)),
    this.#place,
    button("", "Next", () => this.#move(1)),
  );
  readonly #counted = element("div", "counted");
  readonly #body = element("div", "");
  #pointers: Pointer[] = [];
  #at = 0;

  constructor() {
    const head = element("header", "", this.#title, this.#steps, button("", "Close", leave));
    this.dialog.append(element("div", "viewer", head, this.#counted, this.#body));
    this.dialog.ariaLabel = "Examples";
    this.#place.role = "status";
    this.dialog.addEventListener("click", ({ target }) => target === this.dialog && leave());
    this.dialog.addEventListener("cancel", (event) => {
      event.preventDefault();
      leave();
    });
    this.dialog.addEventListener("keydown", ({ key, target, altKey, metaKey }) => {
      if (altKey || metaKey || target instanceof HTMLTextAreaElement) return;
      if (key === "ArrowLeft" || key === "ArrowRight") this.#move(key === "ArrowLeft" ? -1 : 1);
    });
  }

  show(view: View): void {
    if (view.group === undefined) {
      this.dialog.close();
      return;
    }
    const isMeant = (index: number | undefined): boolean => {
      const example = report.examples[index ?? -1];
      return example !== undefined && example.group === view.group && example.step?.toString() === view.step;
    };
    const { title = `Group ${view.group}`, pointers: all = [] } = selections.get(view.count ?? "") ?? {};
    const at = isMeant(all[Number(view.at)]?.example)
      ? Number(view.at)
      : all.findIndex(({ example }) => isMeant(example));
    const pointers = at < 0 ? [] : all;
    const index = pointers[at]?.example ?? [Number(view.at), ...report.examples.keys()].find(isMeant);
    const example = report.examples[index ?? -1];
    const seat = pointers[at]?.seat ?? example?.rollouts.find(({ id }) => id === view.search?.trim())?.seat;

    if (pointers !== this.#pointers) this.#counted.replaceChildren(...(at < 0 ? [] : [idsView(pointers)]));
    [this.#pointers, this.#at] = [pointers, at];
    this.#title.textContent = at < 0 ? `Group ${view.group}` : title;
    this.#place.textContent = `${at + 1} of ${pointers.length}`;
    this.#steps.hidden = pointers.length < 2;
    const content: Child[] = example ? groupView(example, seat) : ["This page does not hold that group."];
    this.#body.replaceChildren(element("div", "", ...content));
    if (!this.dialog.open) this.dialog.showModal();
    this.dialog.scrollTop = 0;
  }

  #move(by: number): void {
    const at = (this.#at + by + this.#pointers.length) % this.#pointers.length;
    const pointer = this.#pointers[at];
    if (pointer !== undefined) go(viewOfExample(pointer.example, { ...currentView(), at: String(at) }), "replace");
  }
}

function leave(): void {
  const { task, search } = currentView();
  go({ task, search });
}

function idsView(pointers: Pointer[]): HTMLElement {
  const lists = [...new Set(pointers.map(({ list }) => report.lists[list] as IdList))];
  const total = lists.reduce((sum, list) => sum + list.count, 0);
  const ids = [...new Set(lists.flatMap((list) => list.ids))];
  const what = `${count(total)} ${total === 1 ? lists[0]?.of.slice(0, -1) : lists[0]?.of}`;
  const extent =
    pointers.length < total ? `These examples are a sample of ${what}.` : `This is all that was counted: ${what}.`;
  const isWhole = lists.every(({ whole }) => whole);
  const text = Object.assign(element("textarea", "code", ids.join("\n")), {
    readOnly: true,
    rows: 6,
    ariaLabel: "Ids",
  });
  const save = element("a", "", "Save them");
  save.download = "ids.txt";
  save.addEventListener("click", () => (save.href = URL.createObjectURL(new Blob([`${ids.join("\n")}\n`]))));
  save.href = "ids.txt";
  const rest = !isWhole && " The page has no room for the rest; --prompts FILE and --changes FILE write whole lists.";
  const label = isWhole
    ? `Show ${ids.length === 1 ? "its id" : `all ${count(ids.length)} ids`}`
    : `Show ${count(ids.length)} of the ids`;
  return folded("", `${extent} ${label}`, text, element("p", "note", save, ".", rest));
}
