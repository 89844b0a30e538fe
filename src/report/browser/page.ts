// The page's entry point.
import type { Slice } from "../shape.js";
import { currentView, go, onView } from "./address.js";
import { againstSection } from "./against.js";
import { oneTabStop } from "./charts.js";
import { dataSection } from "./data.js";
import { element } from "./dom.js";
import { gamingSection } from "./gaming.js";
import { beginLinks } from "./links.js";
import { report } from "./report.js";
import { searchResults } from "./search.js";
import { signalSection } from "./signal.js";
import { findingList, tiles } from "./summary.js";
import { Viewer } from "./viewer.js";

const { source, all, tasks, examples } = report;
const slices = [all, ...tasks];
const main = element("main", "");
const found = element("div", "found");
const viewer = new Viewer();
const chooser = element("select", "", ...slices.map(({ task }) => element("option", "", task ?? "All tasks")));
const search = element("input", "");
let shown: { slice?: Slice; search?: string } = {};

function draw(slice: Slice): void {
  chooser.selectedIndex = slices.indexOf(slice);
  beginLinks(slice.task ?? undefined);
  const against = againstSection(slice, examples);
  const others = [signalSection(slice, report), gamingSection(slice), dataSection(slice, examples)];
  // Whoever asked for a comparison wants it first.
  main.replaceChildren(
    tiles(slice),
    findingList(slice, source.notes),
    ...(slice.against ? [against, ...others] : [...others, against]),
  );
  for (const chart of main.querySelectorAll("svg")) oneTabStop(chart);
  if (shown.slice !== undefined) scrollTo(0, 0);
}

const more = source.file_count > 1 ? ` and ${source.file_count - 1} more` : "";
const input = `${source.files[0]}${more}`;
const how = [source.scored_now ? "scored for this report" : "a scored run", source.estimator]
  .filter(Boolean)
  .join(", ");
document.title = `${input} · rollscore report`;
chooser.ariaLabel = "Task";
chooser.addEventListener("change", () =>
  go({ task: slices[chooser.selectedIndex]?.task ?? undefined, search: search.value || undefined }),
);
Object.assign(search, { type: "search", placeholder: "Search by id or text", ariaLabel: "Search by id or text" });
search.addEventListener("input", () => go({ task: currentView().task, search: search.value || undefined }, "replace"));

const heading = element(
  "div",
  "heading",
  element("h1", "", input),
  element("p", "muted", `rollscore report · ${how} · click a figure for its examples`),
);
document.body.append(
  element("header", "top", heading, search, tasks.length > 0 && chooser),
  found,
  main,
  viewer.dialog,
);

onView((view) => {
  const slice = tasks.find(({ task }) => task === view.task) ?? all;
  const { search: query = "" } = view;
  if (slice !== shown.slice) draw(slice);
  if (slice !== shown.slice || query !== shown.search) found.replaceChildren(...searchResults(query.trim(), slice));
  if (search.value !== query) search.value = query;
  shown = { slice, search: query };
  viewer.show(view);
});
