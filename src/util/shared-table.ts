// Texts by key, in one piece of shared memory, so that every worker can look them up without a copy of its own.

import { asBuffer } from "./bytes.js";
import { fnv1a } from "./hash.js";

/** A hash table with chains. Plain data, so that it can cross threads. */
export interface SharedTable {
  text: Uint8Array;
  /** For each hash, its first link, counted from 1. */
  heads: Uint32Array;
  /** For each link: the key's whole hash, the next link, and where its text starts and ends. */
  links: Uint32Array;
}

const LINK_WORDS = 4;

export function sharedTable(entries: readonly { keys: readonly string[]; text: string }[]): SharedTable {
  const count = entries.reduce((sum, { keys }) => sum + keys.length, 0);
  const bytes = entries.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0);
  const words = (length: number): Uint32Array => new Uint32Array(new SharedArrayBuffer(4 * length));
  const [text, heads, links] = [Buffer.from(new SharedArrayBuffer(bytes)), words(count + 1), words(LINK_WORDS * count)];
  let [start, link] = [0, 0];
  for (const entry of entries) {
    const end = start + text.write(entry.text, start);
    for (const hash of entry.keys.map(fnv1a)) {
      links.set([hash, heads[hash % heads.length] as number, start, end], LINK_WORDS * link);
      heads[hash % heads.length] = ++link;
    }
    start = end;
  }
  return { text, heads, links };
}

/** The texts of every entry with that key, first added first. One with another key may rarely be among them. */
export function textsAt({ text, heads, links }: SharedTable, key: string): string[] {
  const hash = fnv1a(key);
  const texts: string[] = [];
  for (let link = heads[hash % heads.length] ?? 0; link > 0; ) {
    const [own, next = 0, start, end] = links.subarray(LINK_WORDS * (link - 1), LINK_WORDS * link);
    if (own === hash) texts.push(asBuffer(text).toString(undefined, start, end));
    link = next;
  }
  return texts.reverse();
}
