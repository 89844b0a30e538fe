// The top of the page: the main figures, and what they mean.
import type { Finding, Pointer, Severity, Slice } from "../shape.js";
import { count, decimal, percent, shareOf } from "../words.js";
import { type Child, element } from "./dom.js";
import { link } from "./links.js";

const LABELS: Record<Severity, string> = { problem: "Problem", check: "Check", fine: "Fine" };

export function tiles({ signal }: Slice): HTMLElement {
  const { rollouts, right, mean_reward: mean, groups } = signal;
  const tile = (label: string, value: string | undefined, examples: Pointer[] = []): Child =>
    value !== undefined &&
    element("div", "tile", element("strong", "", link(label, examples, value)), element("span", "muted", label));
  const without = groups?.no_signal;
  return element(
    "div",
    "tiles",
    tile("rollouts", count(rollouts)),
    tile("groups", groups === null ? undefined : count(groups.count)),
    tile("right", right.of === 0 ? undefined : percent(shareOf(right)), right.examples),
    tile("mean reward", mean === null ? undefined : decimal(mean)),
    tile("groups without signal", without && percent(shareOf(without)), without?.examples),
  );
}

export function findingList({ findings, unavailable }: Slice, notes: string[]): HTMLElement {
  const row = (kind: string, label: string, ...content: Child[]): HTMLElement =>
    element("li", kind, element("span", "badge", label), ...content);
  const text = (...content: Child[]): HTMLElement => element("span", "text", ...content);
  const full = ({ severity, headline, detail, examples }: Finding): HTMLElement =>
    row(
      severity,
      LABELS[severity],
      text(element("strong", "", `${headline}. `), element("span", "muted", detail)),
      examples.length > 0 && link(headline, examples, examples.length === 1 ? "Example" : "Examples"),
    );
  const fine = findings.filter(({ severity }) => severity === "fine");
  const unchecked = [
    unavailable.groups && "groups",
    unavailable.length && "reward against length",
    unavailable.identical && "identical completions",
    unavailable.answers && "what the answers were",
  ].filter((part): part is string => Boolean(part));
  const list = element(
    "ul",
    "findings",
    ...findings.filter(({ severity }) => severity !== "fine").map(full),
    fine.length > 0 && row("fine", LABELS.fine, text(fine.map(({ headline }) => `${headline}.`).join(" "))),
    unchecked.length > 0 &&
      row(
        "aside",
        "Unknown",
        text(
          `This input cannot show ${new Intl.ListFormat("en", { type: "disjunction" }).format(unchecked)}. The sections below say what each needs.`,
        ),
      ),
    ...notes.map((note) => row("aside", "Note", text(note))),
  );
  list.id = "findings";
  return list;
}
