/** JSON as Python writes it: integers of any length (as `bigint` past 2^53), and bare NaN and Infinity. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

export const MAX_NESTING = 200;

// Stands in for the numbers that JSON.parse and JSON.stringify cannot carry. Input cannot guess it.
const NUMBER_TAG = `number-${Math.random().toString(36).slice(2)}:`;
const TAGGED_NUMBER = new RegExp(`"${NUMBER_TAG}([^"]+)"`, "g");

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** NaN is how pandas says that there is nothing. */
export function isAbsent(value: unknown): boolean {
  return value === undefined || value === null || Number.isNaN(value);
}

export function withoutAbsent(object: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => !isAbsent(value)));
}

export function parseJson(text: string): Json {
  try {
    const value: Json = JSON.parse(text);
    if (!hasRoundedInteger(value, 0)) return value;
  } catch (error) {
    if (!(error instanceof SyntaxError) || !/NaN|Infinity/.test(text)) throw error;
  }
  const tagged = tagInexactNumbers(text);
  hasRoundedInteger(JSON.parse(tagged), 0); // Reviving recurses, so the nesting is checked first.
  return JSON.parse(tagged, reviveNumber);
}

export function jsonOrText(text: string): Json {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}

export function stringifyJson(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    return stringifyWith(value, (_, item) => item);
  }
}

/** Also keeps NaN and Infinity, as Python does, so that they are not mistaken for null. */
export function stringifyExactly(value: unknown): string {
  const text = stringifyJson(value);
  return text?.includes("null")
    ? stringifyWith(value, (_, item) => (typeof item === "number" && !Number.isFinite(item) ? NUMBER_TAG + item : item))
    : text;
}

/** JSON.stringify with a replacer, which also writes bigints. */
export function stringifyWith(
  value: unknown,
  replace: (key: string, item: unknown) => unknown,
  indent?: number,
): string {
  const tag = (key: string, item: unknown): unknown =>
    typeof item === "bigint" ? NUMBER_TAG + item : replace(key, item);
  return JSON.stringify(value, tag, indent).replace(TAGGED_NUMBER, "$1");
}

/** Assigning to `__proto__` would change what the object inherits, where JSON.parse makes it a key. */
export function setKey(object: JsonObject, key: string, value: Json): void {
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** The value at a path of keys and list indexes. */
export function valueAt(root: unknown, path: readonly string[]): Json | undefined {
  let value = root;
  for (const key of path) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) return undefined;
    value = (value as JsonObject)[key];
  }
  return value as Json | undefined;
}

/** Names a value's type, for messages. */
export function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (Array.isArray(value)) return "a list";
  if (typeof value === "string") return "text";
  return typeof value === "object" ? "an object" : `a ${typeof value}`;
}

function hasRoundedInteger(value: Json | undefined, depth: number): boolean {
  if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (typeof value !== "object" || value === null) return false;
  if (depth >= MAX_NESTING) throw new RangeError(`nested more than ${MAX_NESTING} levels deep`);
  let found = false;
  if (Array.isArray(value)) for (const item of value) found = hasRoundedInteger(item, depth + 1) || found;
  else for (const key in value) found = hasRoundedInteger(value[key], depth + 1) || found;
  return found;
}

function tagInexactNumbers(text: string): string {
  let inString = false;
  return text.replace(/\\.|"|NaN|-?Infinity|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') inString = !inString;
    if (inString) return token;
    const inexact = /^-?[1-9]\d*$/.test(token) ? !Number.isSafeInteger(Number(token)) : /^-?[NI]/.test(token);
    return inexact ? `"${NUMBER_TAG}${token}"` : token;
  });
}

function reviveNumber(_key: string, value: Json): Json {
  if (typeof value !== "string" || !value.startsWith(NUMBER_TAG)) return value;
  const token = value.slice(NUMBER_TAG.length);
  if (/[NI]/.test(token)) return Number(token);
  // Converting millions of digits would take seconds; as text they are all kept too.
  return token.length > 10_000 ? token : BigInt(token);
}
