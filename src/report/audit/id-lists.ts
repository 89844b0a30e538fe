// The ids behind each count, within a fixed size.

import { clip } from "../../util/errors.js";
import { groupBy } from "../../util/lists.js";
import { scriptJson } from "../html.js";
import type { IdList } from "../shape.js";
import type { Sample } from "./sample.js";

/** What a list takes besides its ids. */
const LIST_BYTES = 60;

/** A list for each sample. Those of the first priority take what they need, and among equals the longest are cut. */
export function idLists(cited: { sample: Sample; priority: number }[], maxBytes: number): IdList[] {
  const entries = cited.map(({ sample, priority }) => ({ sample, priority, ids: new Set<string>(), taken: 0 }));
  let room = maxBytes - entries.length * LIST_BYTES;
  for (const [, equals] of [...groupBy(entries, ({ priority }) => priority)].sort(([a], [b]) => a - b)) {
    for (
      let open = equals;
      open.length > 0 && room > 0;
      open = open.filter(({ sample, taken }) => taken < sample.ids.length)
    ) {
      for (const entry of open) {
        const id = clip(entry.sample.ids[entry.taken++] as string, 200);
        if (!entry.ids.has(id)) room -= Buffer.byteLength(scriptJson(id)) + 1;
        entry.ids.add(id);
        if (room <= 0) break;
      }
    }
  }
  return entries.map(({ sample: { count, counts }, ids, taken }) => ({
    count,
    of: counts,
    ids: [...ids].sort(),
    whole: taken === count,
  }));
}
