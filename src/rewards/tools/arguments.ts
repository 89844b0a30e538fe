// Compares one call's arguments with those that are expected.

import { untypedIn } from "../../transcript/calls.js";
import { clip } from "../../util/errors.js";
import { isObject, type Json, type JsonObject, stringifyJson, valueAt } from "../../util/json.js";
import { parseLiteral } from "../../util/python-literal.js";
import type { ExpectedCall } from "./expected.js";

interface Rules {
  hasChoices: boolean;
  /** Whether texts match in any case and spacing. */
  loose: boolean;
}

const TEXT_TYPE = /^(?:str|any$)/i;
const OTHER_TYPE = /^(?:int|float|double|number|bool|array|list|tuple|dict|object)/i;
const TOLERANCE = 1e-9;

/** The first difference, in words. `schema` is that of the tool's parameters, if the record has it. */
export function differenceIn(
  given: JsonObject,
  expected: ExpectedCall,
  schema: Json | undefined,
  loose: boolean,
): string | undefined {
  const rules = { hasChoices: expected.hasChoices, loose };
  const required = [valueAt(schema, ["required"])].flat();
  for (const name of new Set([...Object.keys(expected.arguments), ...Object.keys(given)])) {
    const property = valueAt(schema, ["properties", name]);
    const accepted = acceptedFor(own(expected.arguments, name), property, rules);
    const value = valueFor(given, name, property, accepted);
    if (value === undefined) {
      if (required.includes(name) || !accepted.includes(undefined)) return `"${name}" is missing`;
    } else if (!accepted.some((one) => matches(value, one, rules))) {
      const wanted = accepted.filter((one) => one !== undefined).map(shown);
      return `"${name}" is ${shown(value)}, and should be ${wanted.join(" or ") || "left out"}`;
    }
  }
  return undefined;
}

/** With undefined among them, the argument may be left out. */
function acceptedFor(expected: Json | undefined, property: Json | undefined, rules: Rules): (Json | undefined)[] {
  if (rules.hasChoices) {
    const choices = (expected ?? []) as Json[];
    const isList = valueAt(property, ["type"]) === "array" || choices.some(Array.isArray);
    const empties = isText(property, choices) ? [""] : isList ? [[]] : [];
    return choices.flatMap((choice) => (choice === "" ? [undefined, ...empties] : [choice]));
  }
  // Leaving an argument out is the same call as giving its default.
  const usual = valueAt(property, ["default"]);
  if (expected === undefined) return [undefined, usual];
  // A table gives each call the arguments of all the others, as nulls.
  const isUsual = expected === null || matches(expected, usual, rules);
  const typed = typeof expected === "string" && !isText(property, [expected]) ? literalOf(expected) : expected;
  return isUsual ? [typed, undefined] : [typed];
}

function valueFor(
  given: JsonObject,
  name: string,
  property: Json | undefined,
  accepted: (Json | undefined)[],
): Json | undefined {
  const text = untypedIn(given)?.get(name);
  if (text === undefined) return own(given, name);
  return isText(property, accepted) && !(text === "null" && accepted.includes(null)) ? text : literalOf(text);
}

/** By the schema, else by the values that are accepted. */
function isText(property: Json | undefined, accepted: (Json | undefined)[]): boolean {
  const type = valueAt(property, ["type"]);
  if (typeof type === "string" && (TEXT_TYPE.test(type) || OTHER_TYPE.test(type))) return TEXT_TYPE.test(type);
  return accepted.some((one) => typeof one === "string" && one !== "");
}

function matches(value: Json | undefined, expected: Json | undefined, rules: Rules): boolean {
  if (Array.isArray(expected)) {
    return (
      Array.isArray(value) &&
      value.length === expected.length &&
      expected.every((item, index) => matches(value[index], item, rules))
    );
  }
  if (isObject(expected)) {
    if (!isObject(value)) return false;
    const fits = (key: string): boolean => {
      const [item, wanted] = [own(value, key), own(expected, key)];
      if (!rules.hasChoices || !Array.isArray(wanted)) return matches(item ?? null, wanted ?? null, rules);
      return wanted.some((choice) => matches(item === undefined ? "" : item, choice, rules));
    };
    return Object.keys(value).every((key) => Object.hasOwn(expected, key)) && Object.keys(expected).every(fits);
  }
  if (typeof value === "string" && typeof expected === "string" && rules.loose)
    return loosely(value) === loosely(expected);
  if (typeof value !== "number" || typeof expected !== "number" || Number.isInteger(expected))
    return value === expected;
  return Math.abs(value - expected) <= TOLERANCE * Math.abs(expected);
}

/** As BFCL compares texts, except that a number keeps its sign and its point. */
function loosely(text: string): string {
  return text
    .toLowerCase()
    .replaceAll("'", '"')
    .replace(/[ ,/_*^]|(?<=[\p{L}\p{N}])-|-(?![\d.])|(?<!\d)\.|\.(?!\d)/gu, "");
}

function literalOf(text: string): Json {
  const value = parseLiteral(text.trim());
  return value === undefined ? text : value;
}

function own(object: JsonObject, key: string): Json | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

function shown(value: Json): string {
  return clip(stringifyJson(value), 80);
}
