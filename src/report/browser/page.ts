// The page's entry point.
import type { Report, Slice } from "../shape.js";
import { againstSection } from "./against.js";
import { dataSection } from "./data.js";
import { element } from "./dom.js";
import { gamingSection } from "./gaming.js";
import { onSelection } from "./links.js";
import { signalSection } from "./signal.js";
import { findingList, tiles } from "./summary.js";
import { Viewer } from "./viewer.js";

const report: Report = JSON.parse(document.getElementById("report")?.textContent ?? "");
const { source, all, tasks, examples } = report;
const slices = [all, ...tasks];
const main = element("main", "");
const viewer = new Viewer(examples);
const chooser = element("select", "", ...slices.map(({ task }) => element("option", "", task ?? "All tasks")));

function show(slice: Slice): void {
  chooser.selectedIndex = slices.indexOf(slice);
  const against = againstSection(slice, examples);
  const others = [signalSection(slice, report, show), gamingSection(slice), dataSection(slice, examples)];
  // Whoever asked for a comparison wants it first.
  main.replaceChildren(
    tiles(slice),
    findingList(slice, source.notes),
    ...(slice.against ? [against, ...others] : [...others, against]),
  );
  scrollTo(0, 0);
}

const more = source.file_count > 1 ? ` and ${source.file_count - 1} more` : "";
const input = `${source.files[0]}${more}`;
const how = [source.scored_now ? "scored for this report" : "a scored run", source.estimator]
  .filter(Boolean)
  .join(", ");
document.title = `${input} · rollscore report`;
chooser.ariaLabel = "Task";
chooser.addEventListener("change", () => show(slices[chooser.selectedIndex] as Slice));
onSelection((selection) => viewer.show(selection));

const heading = element(
  "div",
  "",
  element("h1", "", input),
  element("p", "muted", `rollscore report · ${how} · click a figure for its examples`),
);
document.body.append(element("header", "top", heading, tasks.length > 0 && chooser), main, viewer.dialog);
show(all);
