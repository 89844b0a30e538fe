// Reads the forms in which data sets keep a problem's tests.
import { adviseMap } from "../../core/fields.js";
import { isObject, type Json, type JsonObject, jsonOrText, kindOf, stringifyExactly } from "../../core/json.js";
import type { Rollout } from "../../core/records.js";
import { RewardError } from "../define.js";

/** The program is run once for each input. */
export interface StreamTests {
  cases: { input: string; output: string }[];
}

/** The program is loaded, and then called by test code or with lists of arguments. */
export interface CallingTests {
  snippets: string[];
  /** `{inputs, outputs}` as JSON text. */
  calls: string | null;
  entryPoint: string | null;
}

export type Tests = StreamTests | CallingTests;

const SETUP = ["setup", "test_setup_code", "test_imports"];
const SNIPPETS = ["test", "assert_case", "test_list", "tests"];
const FORMS = "{test, entry_point}, a list of assertions, or {inputs, outputs} with or without fn_name";

export function readTests(reference: Json | undefined, rollout: Rollout): Tests {
  if (reference === undefined || reference === null)
    throw bad(`no reference: ${adviseMap("reference", rollout.fields)}`);
  const value = typeof reference === "string" ? jsonOrText(reference) : reference;
  if (Array.isArray(value) || (typeof value === "string" && /^\s*assert\b/m.test(value))) {
    return fromSnippets({ tests: value }, "tests");
  }
  if (!isObject(value)) throw bad(`the reference is ${kindOf(value)}; expected ${FORMS}`);

  // Parquet gives every row the fields of every form, and leaves the others' empty.
  const snippets = SNIPPETS.find((name) => !isEmpty(value[name]));
  if (snippets !== undefined) return fromSnippets(value, snippets);
  const { inputs, outputs, fn_name: name } = value;
  if (!Array.isArray(inputs) || !Array.isArray(outputs)) {
    throw bad(`the reference has ${Object.keys(value).join(", ") || "no keys"}; expected ${FORMS}`);
  }
  if (inputs.length !== outputs.length || inputs.length === 0) {
    throw bad(`the reference has ${inputs.length} inputs and ${outputs.length} outputs`);
  }
  if (isEmpty(name)) {
    return { cases: inputs.map((input, at) => ({ input: asStream(input), output: asStream(outputs[at]) })) };
  }
  // Text is passed on as it came, which keeps 2.0 a float.
  const calls = typeof reference === "string" ? reference : stringifyExactly({ inputs, outputs });
  return { snippets: [], calls, entryPoint: nameIn(value, "fn_name") };
}

function fromSnippets(reference: JsonObject, field: string): CallingTests {
  const snippets = [...SETUP, field].flatMap((name) => (isEmpty(reference[name]) ? [] : reference[name]));
  if (isEmpty(reference[field])) throw bad("the reference has no tests");
  if (!snippets.every((snippet) => typeof snippet === "string")) throw bad(`each test must be text; expected ${FORMS}`);
  return { snippets, calls: null, entryPoint: nameIn(reference, "entry_point") };
}

function nameIn(reference: JsonObject, field: string): string | null {
  const name = reference[field];
  if (isEmpty(name)) return null;
  if (typeof name !== "string") throw bad(`${field} is ${kindOf(name)}, not text`);
  return name.trim();
}

/** A list holds lines. */
function asStream(value: Json | undefined): string {
  const lines = Array.isArray(value) ? value : [value];
  const odd = lines.findIndex((line) => typeof line === "object");
  if (odd >= 0) throw bad(`an input or output holds ${kindOf(lines[odd])}; without fn_name, it must be text or lines`);
  return lines.join("\n");
}

function isEmpty(value: Json | undefined): boolean {
  return value === undefined || value === null || value === "" || (Array.isArray(value) && value.length === 0);
}

function bad(message: string): RewardError {
  return new RewardError("bad_reference", message);
}
