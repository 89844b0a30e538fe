// A completion as turns: its reasoning folded, and each call beside its result.
import type { ExampleRollout, ExampleTurn, Text } from "../shape.js";
import { counted } from "../words.js";
import { type Child, element, entry, folded } from "./dom.js";
import { prose, verbatim } from "./prose.js";

export function transcriptView({ completion, turns }: ExampleRollout): HTMLElement {
  if (completion === null) return element("p", "muted", "The input has no completion.");
  if (sizeOf(completion) === 0) return element("p", "muted", "The completion is empty.");
  return element(
    "div",
    "transcript",
    ...(turns?.flatMap(turnView) ?? [prose("", completion)]),
    folded("written", "As written", verbatim("completion", completion)),
  );
}

function turnView({ index, role, reasoning, text, calls }: ExampleTurn, at: number, turns: ExampleTurn[]): Child[] {
  const skipped = index - (turns[at - 1]?.index ?? -1) - 1;
  const isResult = role === "tool";
  const turn = element(
    "div",
    isResult ? "turn result" : "turn",
    turns.length > 1 && element("span", "role", isResult ? "result" : role),
    sizeOf(reasoning) > 0 &&
      folded("reasoning", `Reasoning, ${counted(sizeOf(reasoning), "character")}`, prose("", reasoning)),
    sizeOf(text) > 0 && (isResult ? verbatim : prose)("", text),
    ...calls.map((call) => element("div", "call", element("strong", "code", call.name), argumentsView(call.arguments))),
  );
  return [skipped > 0 && element("span", "gap", `${counted(skipped, "turn")} left out`), turn];
}

/** A row for each argument, with text as text and not as JSON. */
function argumentsView(given: Text): HTMLElement {
  const shown = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
  try {
    const parsed: unknown = JSON.parse(given.start);
    // A number that JavaScript would round makes the two differ.
    if (parsed?.constructor !== Object || JSON.stringify(parsed) !== given.start) return verbatim("", given);
    return element(
      "dl",
      "",
      ...Object.entries(parsed).flatMap(([name, value]) => entry(name, element("pre", "", shown(value)))),
    );
  } catch {
    return verbatim("", given);
  }
}

export function sizeOf({ start, omitted, end }: Text): number {
  return start.length + omitted + end.length;
}
