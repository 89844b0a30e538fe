import { hash } from "node:crypto";
import { isObject, stringifyJson } from "./json.js";

export function hashText(text: string): string {
  return hash("sha256", text).slice(0, 20);
}

/** The same for equal values, whatever the order of their keys. */
export function hashValue(value: unknown): string {
  return hashText(stringifyJson(withSortedKeys(value)));
}

/** Like `hashValue`, as a number and several times faster on long text, since nothing is escaped. Journals store it. */
export function fingerprint(value: unknown): number {
  return Number.parseInt(hashText(spelt(value)).slice(0, 13), 16);
}

function spelt(value: unknown): string {
  if (typeof value === "string") return `${value.length}"${value}`;
  if (Array.isArray(value)) return `[${value.map(spelt).join()}]`;
  if (!isObject(value)) return String(value);
  return `{${Object.keys(value)
    .sort()
    .map((key) => spelt(key) + spelt(value[key]))
    .join()}}`;
}

function withSortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isObject(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, withSortedKeys(value[key])]));
}

export function fnv1a(key: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < key.length; at++) hash = Math.imul(hash ^ key.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}

/** FNV-1a, mixed so that all of its 32 bits vary evenly. Partitions depend on it, so it must never change. */
export function mixedHash(key: string): number {
  const first = fnv1a(key);
  const hash = Math.imul(first ^ (first >>> 16), 0x85ebca6b);
  return (hash ^ (hash >>> 13)) >>> 0;
}
