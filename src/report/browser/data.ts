import type { Example, Slice } from "../shape.js";
import { card, figureLine, lacking, reasonLines, section } from "./cards.js";
import { pointedTable } from "./pointed.js";

export function dataSection({ data, unavailable }: Slice, examples: Example[]): HTMLElement {
  const { bad_references: bad, agreed_wrong: agreed } = data;
  const title = "Rollouts agree with each other, but not with the reference";
  return section(
    "data",
    "Is the data bad?",
    card("Unusable references", 1, figureLine("Refused by a term, in rollouts", bad), ...reasonLines(bad.reasons)),
    card(
      title,
      2,
      ...(agreed
        ? [
            figureLine("Groups where most give the same wrong answer", agreed),
            pointedTable(title, agreed.examples, examples),
          ]
        : [lacking(unavailable.groups ?? unavailable.answers ?? "Needs groups with two or more verdicts.")]),
    ),
  );
}
