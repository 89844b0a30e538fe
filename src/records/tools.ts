// A record's `tools`, in the spellings that data sets use.

import { RecordError } from "../util/errors.js";
import { isObject, type Json, type JsonObject, jsonOrText } from "../util/json.js";

/** As the chat API takes them. A column of that name which holds no definitions gives nothing. */
export function toolsIn(field: Json | undefined): JsonObject[] | undefined {
  const tools = typeof field === "string" ? jsonOrText(field) : field;
  if (typeof tools === "string" && /^\s*\[\s*\{/.test(tools)) throw new RecordError(`"tools" is not valid JSON`);
  if (!Array.isArray(tools) || tools.length === 0 || !tools.every(isObject)) return undefined;
  return tools.map((given) => {
    const { type = "function", function: nested, input_schema, ...flat } = withoutNulls(given) as JsonObject;
    return { type, function: nested ?? { parameters: input_schema, ...flat } };
  });
}

/** A table gives each tool the fields of all the others, as nulls. */
function withoutNulls(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isObject(value)) return value;
  const filled = Object.entries(value).filter(([key, item]) => item !== null || key === "const");
  return Object.fromEntries(filled.map(([key, item]) => [key, withoutNulls(item ?? null)]));
}
