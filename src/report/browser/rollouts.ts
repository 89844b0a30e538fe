// One group, with its rollouts side by side.
import type { Example, ExampleRollout, Text } from "../shape.js";
import { count, counted, decimal } from "../words.js";
import { type Child, element, entry, folded, oneLine } from "./dom.js";
import { prose, verbatim } from "./prose.js";
import { sizeOf, transcriptView } from "./transcript.js";

const LONG_PROMPT = 700;

export function groupView(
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
      ...entry("prompt", prompt === null ? element("span", "muted", "The input has none.") : promptView(prompt)),
      ...entry(
        "reference",
        reference === null ? element("span", "muted", "The input has none.") : verbatim("reference", reference),
      ),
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
    transcriptView(rollout),
  );
}

function promptView(prompt: Text): HTMLElement {
  if (sizeOf(prompt) <= LONG_PROMPT) return prose("prompt", prompt);
  // The question is at the end, after any system prompt.
  return folded("", `…${(prompt.end || prompt.start).slice(-LONG_PROMPT / 2)}`, prose("prompt", prompt));
}
