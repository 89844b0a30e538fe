// Reads the forms in which data sets keep a problem's tests.

import { RewardError } from "../../model/reward-error.js";
import type { Rollout } from "../../model/rollout.js";
import { noReference } from "../../records/fields.js";
import type { TestsRequest } from "../../sandbox/protocol.js";
import { isObject, type Json, type JsonObject, jsonOrText, kindOf, stringifyExactly } from "../../util/json.js";

/** The program is run once for each input. */
export interface StreamTests {
  cases: { input: string; output: string }[];
}

/** The program is loaded, and then called by test code or with lists of arguments. */
export type CallingTests = Pick<TestsRequest, "prelude" | "setup" | "snippets" | "calls" | "entry_point">;

export type Tests = StreamTests | CallingTests;

const SNIPPETS = ["test", "assert_case", "test_list", "tests"];
const FORMS = "{test, entry_point}, a list of assertions, or {inputs, outputs} with or without fn_name";

export function readTests(reference: Json | undefined, rollout: Rollout): Tests {
  if (reference === undefined || reference === null) throw bad(noReference(rollout.fields));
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
  return { ...preparation(value), snippets: [], calls, entry_point: nameIn(value, "fn_name") };
}

function fromSnippets(reference: JsonObject, field: string): CallingTests {
  const snippets = codeIn(reference, field);
  if (snippets.length === 0) throw bad("the reference has no tests");
  return { ...preparation(reference), snippets, calls: null, entry_point: nameIn(reference, "entry_point") };
}

function preparation(reference: JsonObject): Pick<CallingTests, "prelude" | "setup"> {
  return { prelude: codeIn(reference, "test_imports", "setup"), setup: codeIn(reference, "test_setup_code") };
}

function codeIn(reference: JsonObject, ...fields: string[]): string[] {
  const pieces = fields.flatMap((field) => (isEmpty(reference[field]) ? [] : reference[field]));
  if (!pieces.every((piece) => typeof piece === "string"))
    throw bad(`${fields.join(" and ")} must be text or a list of it`);
  return pieces;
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
  return lines.map((line) => (typeof line === "boolean" ? (line ? "True" : "False") : line)).join("\n");
}

function isEmpty(value: Json | undefined): boolean {
  return value === undefined || value === null || value === "" || (Array.isArray(value) && value.length === 0);
}

function bad(message: string): RewardError {
  return new RewardError("bad_reference", message);
}
