// Finds groups among the page's examples, and ids among its counts.
import type { Example, Slice, Text } from "../shape.js";
import { count, counted } from "../words.js";
import { addressOfView } from "./address.js";
import { note } from "./cards.js";
import { anchor, element, oneLine } from "./dom.js";
import { selections, viewOfExample } from "./links.js";
import { report } from "./report.js";

const MAX_RESULTS = 30;
const CONTEXT = 30;

export function searchResults(query: string, slice: Slice): HTMLElement[] {
  if (query === "") return [];
  const named = new Set(report.tasks.map(({ task }) => task));
  const isOwn = ({ task }: Example): boolean =>
    slice.task === null ||
    (task ?? "(no task)") === slice.task ||
    (slice.task === "(other tasks)" && !named.has(task ?? "(no task)"));
  const own = [...report.examples.entries()].filter(([, example]) => isOwn(example));
  const matches = own
    .flatMap(([index, example]) => {
      const texts = textsOf(example);
      const text =
        texts.find((one) => one === query) ?? texts.find((one) => one.toLowerCase().includes(query.toLowerCase()));
      return text === undefined ? [] : { index, example, text };
    })
    .sort((a, b) => Number(b.text === query) - Number(a.text === query));
  const items = matches.slice(0, MAX_RESULTS).map(({ index, example: { group, step }, text }) => {
    const from = Math.max(text.toLowerCase().indexOf(query.toLowerCase()) - CONTEXT, 0);
    const name = oneLine("", step === null ? group : `${group}, step ${step}`);
    const snippet = oneLine("muted", `${from > 0 ? "…" : ""}${text.slice(from, from + 300)}`);
    return element("li", "", anchor(addressOfView(viewOfExample(index, { at: String(index) })), name), snippet);
  });

  const groups = slice.signal.groups?.count ?? slice.signal.rollouts;
  const status = note(
    `Found in ${counted(matches.length, "group")}${matches.length > MAX_RESULTS ? `, of which ${MAX_RESULTS} are listed` : ""}. `,
    own.length < groups &&
      `This page holds ${count(own.length)} of the ${count(groups)} groups; --prompts FILE lists them all. `,
    countsOf(query),
  );
  status.role = "status";
  return [status, element("ul", "", ...items)];
}

function textsOf({ group, prompt, reference, rollouts }: Example): string[] {
  const whole = (text: Text | null): string =>
    text === null ? "" : `${text.start}${text.omitted > 0 ? " … " : ""}${text.end}`;
  const turns = rollouts.flatMap((rollout) => rollout.turns ?? []);
  return [
    group,
    ...rollouts.map(({ id }) => id),
    ...[prompt, reference, ...rollouts.map(({ completion }) => completion)].map(whole),
    ...turns
      .flatMap(({ reasoning, text, calls }) => [reasoning, text, ...calls.map((call) => call.arguments)])
      .map(whole),
    ...rollouts.map(({ reason }) => reason ?? ""),
  ];
}

/** An id can be in a count's list though its group is not on the page. */
function countsOf(id: string): string {
  const titles = [...selections.values()]
    .filter(({ pointers }) => pointers.some(({ list }) => report.lists[list]?.ids.includes(id)))
    .map(({ title }) => title);
  return titles.length === 0 ? "" : `That id counts toward: ${[...new Set(titles)].slice(0, 12).join("; ")}.`;
}
