// The ids behind each count, within a fixed size.

import { clip } from "../../util/errors.js";
import { groupBy, sumOf } from "../../util/lists.js";
import { scriptJson } from "../html.js";
import type { IdList } from "../shape.js";
import { MAX_IDS, type Sample } from "./sample.js";

/** What a list takes besides its ids. */
const LIST_BYTES = 60;

/** A list for each sample. Those of the first priority take what they need, and among equals the longest are cut. */
export function idLists(cited: { sample: Sample; priority: number }[], maxBytes: number): IdList[] {
  const lists = cited.map(({ sample: { count, counts: of, ids }, priority }) => {
    const list: IdList = { count, of, ids: [...new Set(ids)].map((id) => clip(id, 200)), whole: count <= MAX_IDS };
    return { list, priority };
  });
  let room = maxBytes - lists.length * LIST_BYTES;
  for (const [, equals] of [...groupBy(lists, ({ priority }) => priority)].sort(([a], [b]) => a - b)) {
    const bytesAt = (most: number): number =>
      sumOf(equals, ({ list }) => Buffer.byteLength(scriptJson(list.ids.slice(0, most))));
    let most = MAX_IDS;
    while (most > 0 && bytesAt(most) > room) most = Math.floor(most / 2);
    room -= bytesAt(most);
    for (const { list } of equals) {
      list.whole &&= list.ids.length <= most;
      list.ids = list.ids.slice(0, most).sort();
    }
  }
  return lists.map(({ list }) => list);
}
