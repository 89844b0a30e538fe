import type { Example, ExampleRollout, Pointer } from "../shape.js";
import { type Child, oneLine, table } from "./dom.js";
import { link } from "./links.js";

const MAX_ROWS = 6;

/** The first few rollouts that a figure points to, each with its answer beside the reference. */
export function pointedTable(title: string, pointers: Pointer[], examples: Example[]): Child {
  const rows = pointers.slice(0, MAX_ROWS).map(({ example, seat }, at) => {
    const { group, reference, rollouts } = examples[example] as Example;
    const { answer, reason } = rollouts.find((rollout) => rollout.seat === seat) as ExampleRollout;
    return [
      link(title, pointers, oneLine("", group), at),
      reference === null ? oneLine("muted", "not in the input") : oneLine("code", reference.start),
      answer === null ? oneLine("muted", "none") : oneLine("code", answer),
      oneLine("muted", reason ?? ""),
    ];
  });
  return rows.length > 0 && table("pointed", ["group", "reference", "answer", "reason"], rows);
}
