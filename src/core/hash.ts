import { hash } from "node:crypto";
import { isObject, stringifyJson } from "./json.js";

export function hashText(text: string): string {
  return hash("sha256", text).slice(0, 20);
}

/** The same for equal values, whatever the order of their keys. */
export function hashValue(value: unknown): string {
  return hashText(stringifyJson(withSortedKeys(value)));
}

function withSortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isObject(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, withSortedKeys(value[key])]));
}
