// Shows a figure's examples: one group at a time, its rollouts side by side.
import type { Example, ExampleRollout, Pointer, Text } from "../shape.js";
import { count, counted, decimal } from "../words.js";
import { button, type Child, element, oneLine } from "./dom.js";
import type { Selection } from "./links.js";

export class Viewer {
  readonly dialog = element("dialog", "");
  readonly #examples: Example[];
  #selection: Selection = { title: "", pointers: [], at: 0 };

  constructor(examples: Example[]) {
    this.#examples = examples;
    this.dialog.addEventListener("click", ({ target }) => target === this.dialog && this.dialog.close());
    document.addEventListener("keydown", ({ key }) => {
      if (this.dialog.open && (key === "ArrowLeft" || key === "ArrowRight")) this.#move(key === "ArrowLeft" ? -1 : 1);
    });
  }

  show(selection: Selection): void {
    this.#selection = selection;
    const { title, pointers, at } = selection;
    const { example, seat } = pointers[at] as Pointer;
    const head = element(
      "header",
      "",
      element("h2", "", title),
      button("", "Previous", () => this.#move(-1)),
      element("span", "muted", `${at + 1} of ${pointers.length}`),
      button("", "Next", () => this.#move(1)),
      button("", "Close", () => this.dialog.close()),
    );
    this.dialog.replaceChildren(element("div", "viewer", head, ...groupView(this.#examples[example] as Example, seat)));
    if (!this.dialog.open) this.dialog.showModal();
    this.dialog.scrollTop = 0;
    // The answer is at the end.
    for (const completion of this.dialog.querySelectorAll(".completion"))
      completion.scrollTop = completion.scrollHeight;
  }

  #move(by: number): void {
    const { pointers, at } = this.#selection;
    this.show({ ...this.#selection, at: (at + by + pointers.length) % pointers.length });
  }
}

function groupView(
  { group, task, step, size, prompt, reference, rollouts }: Example,
  seat: number | undefined,
): Child[] {
  const shown = rollouts.length < size ? `${rollouts.length} of ${counted(size, "rollout")}` : counted(size, "rollout");
  const where = [`group ${group}`, task, step !== null && `step ${step}`, shown].filter(Boolean).join(" · ");
  const pointedFirst = rollouts.toSorted((a, b) => Number(b.seat === seat) - Number(a.seat === seat));
  return [
    element("p", "muted", where),
    element(
      "dl",
      "",
      ...entry("prompt", textView("prompt", prompt)),
      ...entry("reference", textView("reference", reference)),
    ),
    element("div", "rollouts", ...pointedFirst.map((rollout) => rolloutView(rollout, rollouts, rollout.seat === seat))),
  ];
}

function rolloutView(rollout: ExampleRollout, group: ExampleRollout[], pointed: boolean): HTMLElement {
  const { id, correct, reward, advantage, answer, reason, terms, tokens, same_as: sameAs } = rollout;
  const verdict = correct === null ? "undecided" : correct ? "right" : "wrong";
  const was = (old: number | null): Child => old !== null && element("span", "muted", ` (was ${decimal(old)})`);
  const twin = sameAs === null ? undefined : (group.find(({ seat }) => seat === sameAs)?.id ?? "one not shown");
  const termEntries = terms.flatMap(({ name, status, value, reason }) =>
    entry(name, value === null ? status : decimal(value), reason !== null && element("span", "muted", ` ${reason}`)),
  );
  return element(
    "article",
    pointed ? "rollout chosen" : "rollout",
    element("header", "", element("span", `badge ${verdict}`, verdict), oneLine("muted", id)),
    element(
      "dl",
      "",
      ...entry("answer", answer === null ? element("span", "muted", "none") : element("span", "code answer", answer)),
      ...(reason === null ? [] : entry("reason", reason)),
      ...entry("reward", reward === null ? "unscored" : decimal(reward), was(rollout.old_reward)),
      ...(advantage === null ? [] : entry("advantage", decimal(advantage), was(rollout.old_advantage))),
      ...(terms.length > 1 ? termEntries : []),
      ...(tokens === null ? [] : entry("tokens", count(tokens))),
      ...(twin === undefined ? [] : entry("same as", twin)),
    ),
    textView("completion", rollout.completion),
  );
}

function entry(label: string, ...content: Child[]): HTMLElement[] {
  return [element("dt", "", label), element("dd", "", ...content)];
}

function textView(name: string, text: Text | null): HTMLElement {
  if (text === null) return element("span", "muted", `The input has no ${name}.`);
  const { start, omitted, end } = text;
  if (start === "" && omitted === 0) return element("span", "muted", `The ${name} is empty.`);
  return element(
    "pre",
    name,
    start,
    omitted > 0 && element("span", "gap", `${counted(omitted, "character")} left out`),
    end,
  );
}
