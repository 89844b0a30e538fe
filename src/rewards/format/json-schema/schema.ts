// The schema that a reference holds, ready to validate with.

import { createRequire } from "node:module";
import type { JsonSchema, SchemaNode } from "json-schema-library";
import { LRUCache } from "lru-cache";
import { RewardError } from "../../../model/reward-error.js";
import type { Rollout } from "../../../model/rollout.js";
import { noReference } from "../../../records/fields.js";
import { clip, messageOf } from "../../../util/errors.js";
import { isAbsent, isObject, type Json, jsonOrText, stringifyJson, valueAt } from "../../../util/json.js";

/** Where OpenAI's `response_format` and data sets keep one. */
const WRAPPERS = ["json_schema", "schema", "schema_str"];
/** An object with none of these would accept anything, and is more likely an answer than a schema. */
const KEYWORD =
  /^(?:\$\w+|type|enum|const|not|if|required|format|pattern|items|contains|multipleOf|properties|propertyNames|dependen\w+|\w+(?:Of|Items|Properties|Length|Contains|M(?:in|ax)imum)|m(?:in|ax)imum)$/;
const compiled = new LRUCache<string, SchemaNode>({ maxSize: 2 ** 21, sizeCalculation: (_, key) => key.length });

export function schemaOf(reference: Json | undefined, { fields }: Rollout, strict: boolean): SchemaNode {
  if ((fields.schema_type ?? "json") !== "json")
    throw bad(`only JSON is checked, and not ${stringifyJson(fields.schema_type)}`);
  const given = [reference, ...WRAPPERS.map((key) => fields[key])].find((value) => !isAbsent(value));
  if (given === undefined) throw bad(noReference(fields));
  const key = `${strict} ${stringifyJson(given)}`;
  const node = compiled.get(key) ?? compile(strict ? closed(unwrapped(given)) : unwrapped(given));
  compiled.set(key, node);
  return node;
}

function unwrapped(given: Json): Json {
  const value = typeof given === "string" ? jsonOrText(given) : given;
  const inner = WRAPPERS.map((key) => valueAt(value, [key])).find((one) => !isAbsent(one));
  if (inner !== undefined) return unwrapped(inner);
  const keys = isObject(value) ? Object.keys(value) : undefined;
  if (keys !== undefined && (keys.length === 0 || keys.some((key) => KEYWORD.test(key)))) return value;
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

/** Every reference is resolved now. Otherwise a reply could go unscored by reaching a broken one. */
function compile(schema: Json): SchemaNode {
  // Loaded here, since every worker would pay for it.
  const require = createRequire(import.meta.url);
  const { compileSchema, isSchemaNode }: typeof import("json-schema-library") = require("json-schema-library");
  try {
    const options = { formatAssertion: false, throwOnInvalidSchema: true, throwOnInvalidRef: true };
    const root = compileSchema(JSON.parse(stringifyJson(schema)) as JsonSchema, options);
    const broken = root.toSchemaNodes().find((node) => node.$ref !== undefined && !isSchemaNode(node.resolveRef()));
    if (broken !== undefined) throw new Error(`${broken.$ref} is not within it, and nothing is fetched`);
    return root;
  } catch (error) {
    throw bad(`the schema cannot be used: ${clip(messageOf(error), 300)}`);
  }
}

function bad(message: string): RewardError {
  return new RewardError("bad_reference", message);
}
