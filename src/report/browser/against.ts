import { type Against, type Example, type Figure, SIGNS, type Slice } from "../shape.js";
import { count, decimal } from "../words.js";
import { card, figureLine, lacking, note, section } from "./cards.js";
import { type Child, element, table } from "./dom.js";
import { link } from "./links.js";
import { pointedTable } from "./pointed.js";

export function againstSection({ against, unavailable }: Slice, examples: Example[]): HTMLElement {
  const question = "What would switching change?";
  if (against === null)
    return section("against", question, card("Beside the old rewards", 3, lacking(unavailable.against)));
  const changes = (title: string, { examples: pointers }: Figure): Child =>
    pointedTable(title, pointers, examples) || note("None.");
  const [nowRight, nowWrong] = [
    `Now right, but wrong by "${against.field}"`,
    `Now wrong, but right by "${against.field}"`,
  ];
  return section(
    "against",
    question,
    card("Verdicts", 1, ...verdicts(against, nowRight, nowWrong)),
    card(nowRight, 2, changes(nowRight, against.verdicts.now_right)),
    card("Signs of advantages", 1, ...signs(against)),
    card(nowWrong, 2, changes(nowWrong, against.verdicts.now_wrong)),
  );
}

function cell(title: string, figure: Figure, changed: boolean): HTMLElement {
  return element(
    "span",
    changed && figure.count > 0 ? "cell changed" : "cell",
    link(title, figure.examples, count(figure.count)),
  );
}

function verdicts(against: Against, nowRight: string, nowWrong: string): Child[] {
  const { field, verdicts, missing, unusable, undecided } = against;
  const apart = { "No old reward": missing, "Not a number": unusable, "No verdict now": undecided };
  return [
    table(
      "matrix",
      ["", "now right", "now wrong"],
      [
        ["was right", cell("Right by both", verdicts.both_right, false), cell(nowWrong, verdicts.now_wrong, true)],
        ["was wrong", cell(nowRight, verdicts.now_right, true), cell("Wrong by both", verdicts.both_wrong, false)],
      ],
    ),
    ...Object.entries(apart).map(([label, figure]) => figure.count > 0 && figureLine(label, figure)),
    note(`A rollout was right if "${field}" is above ${decimal(against.right_above)}. --right-above moves that mark.`),
  ];
}

function signs({ signs }: Against): Child[] {
  if (signs === null) return [lacking("Needs whole groups in which every rollout has an old reward.")];
  const rows = SIGNS.map((before) => [
    `was ${before}`,
    ...SIGNS.map((after) =>
      cell(`The advantage was ${before}, and is ${after}`, signs[before][after], before !== after),
    ),
  ]);
  return [
    table("matrix", ["", ...SIGNS], rows),
    note("The old advantages come from the old rewards, by this run's estimator."),
  ];
}
