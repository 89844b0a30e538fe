// The schema that a reference holds, ready to validate with.

import { LRUCache } from "lru-cache";
import { RewardError } from "../../../model/reward-error.js";
import type { Rollout } from "../../../model/rollout.js";
import { noReference } from "../../../records/fields.js";
import { clip } from "../../../util/errors.js";
import {
  isAbsent,
  isObject,
  type Json,
  type JsonObject,
  jsonOrText,
  stringifyJson,
  valueAt,
} from "../../../util/json.js";
import { compile, type Validator } from "./validator.js";

/** Where OpenAI's `response_format` and data sets keep one. */
const WRAPPERS = ["json_schema", "schema", "schema_str"];
/** An object with none of these would accept anything, and is more likely an answer than a schema. */
const KEYWORD =
  /^(?:\$\w+|type|enum|const|not|if|required|pattern|items|prefixItems|uniqueItems|contains|properties|propertyNames|dependen(?:cies|tRequired|tSchemas)|(?:all|any|one|multiple)Of|(?:additional|pattern|unevaluated)(?:Items|Properties)|(?:min|max)(?:imum|Items|Properties|Length)|exclusiveM(?:in|ax)imum)$/;
const compiled = new LRUCache<string, Promise<Validator>>({
  maxSize: 2 ** 21,
  sizeCalculation: (_, key) => key.length,
});

export function schemaOf(reference: Json | undefined, { fields }: Rollout, strict: boolean): Promise<Validator> {
  if ((fields.schema_type ?? "json") !== "json")
    throw bad(`only JSON is checked, and not ${stringifyJson(fields.schema_type)}`);
  // Beside a field that is surely a schema, the reference may be an answer.
  const given = [fields.schema_str, fields.json_schema, reference, fields.schema].find((value) => !isAbsent(value));
  if (given === undefined) throw bad(noReference(fields));
  const key = `${strict} ${stringifyJson(given)}`;
  const known = compiled.get(key);
  if (known !== undefined) return known;
  const schema = strict ? (closed(unwrapped(given)) as JsonObject) : unwrapped(given);
  const validator = compile(schema);
  compiled.set(key, validator);
  return validator;
}

function unwrapped(given: Json): JsonObject {
  const value = typeof given === "string" ? jsonOrText(given) : given;
  const inner = WRAPPERS.map((key) => valueAt(value, [key])).find((one) => !isAbsent(one));
  if (inner !== undefined) return unwrapped(inner);
  const keys = Object.keys(value ?? {});
  if (isObject(value) && (keys.length === 0 || keys.some((key) => KEYWORD.test(key)))) return value;
  throw bad(`the reference is not a JSON schema: ${clip(stringifyJson(value), 100)}`);
}

const SCHEMA_MAPS = ["properties", "patternProperties", "$defs", "definitions"];
const SUBSCHEMAS = ["items", "prefixItems", "additionalProperties"];

/** Each object needs all its properties, and may have no others. Branches, as of `anyOf`, describe only parts of one. */
function closed(schema: Json | undefined): Json {
  if (Array.isArray(schema)) return schema.map(closed);
  if (!isObject(schema)) return schema ?? null;
  const entries = Object.entries(schema).map(([key, value]) => {
    if (SUBSCHEMAS.includes(key)) return [key, closed(value)];
    if (!SCHEMA_MAPS.includes(key) || !isObject(value)) return [key, value];
    return [key, Object.fromEntries(Object.entries(value).map(([name, one]) => [name, closed(one)]))];
  });
  const { properties } = schema;
  const rules = isObject(properties) && { required: Object.keys(properties), additionalProperties: false };
  return { ...Object.fromEntries(entries), ...rules };
}

function bad(message: string): RewardError {
  return new RewardError("bad_reference", message);
}
