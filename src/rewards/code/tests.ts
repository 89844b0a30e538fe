// Reads the forms in which data sets keep a problem's tests.

import { RewardError } from "../../model/reward-error.js";
import type { Rollout } from "../../model/rollout.js";
import { noReference } from "../../records/fields.js";
import type { TestsRequest } from "../../sandbox/protocol.js";
import {
  isAbsent,
  isObject,
  type Json,
  type JsonObject,
  jsonOrText,
  kindOf,
  stringifyExactly,
  valueAt,
} from "../../util/json.js";
import { decompressed } from "./compressed.js";
import type { OwnLimits, Setting } from "./own-limits.js";
import { ownLimits } from "./own-limits.js";

export type StreamCase = { input: string; output: string };

/** open-r1's takes the stored output before the program's, and prints its verdict. */
export interface Checker {
  source: string;
  style: "testlib" | "open-r1";
}

/** The program is run once for each input. */
export interface StreamTests {
  cases: StreamCase[];
  checker: Checker | undefined;
  /** Whether the problem reads input.txt and writes output.txt. */
  namedStreams: boolean;
}

/** The program is loaded, and then called by test code or with lists of arguments. */
export type CallingTests = Pick<TestsRequest, "prelude" | "setup" | "snippets" | "calls" | "entry_point">;

export type Tests = StreamTests | CallingTests;

export interface Problem extends OwnLimits {
  tests: Tests;
  language: string | undefined;
}

const SNIPPETS = ["test", "assert_case", "test_list", "tests"];
/** Lists of `{input, output}`, in LiveCodeBench, open-r1, CodeContests and others. A problem has all that it lists. */
const CASES = [
  ...["test_cases", "official_tests", "public_test_cases", "private_test_cases"],
  ...["public_tests", "private_tests", "generated_tests", "tests"],
];
/** Fields that hold a whole reference, in open-r1, APPS and NeMo Gym. */
const WRAPPERS = ["verification_info", "input_output", "verifier_metadata", "unit_tests"];
const FORMS = "{test, entry_point}, a list of assertions or of {input, output}, or {inputs, outputs}";

/** Without a reference, the record itself may be the data set's row. */
export function readProblem(reference: Json | undefined, rollout: Rollout): Problem {
  const isStored = [...CASES, ...WRAPPERS, ...SNIPPETS].some((name) => !isEmpty(rollout.fields[name]));
  if (isAbsent(reference) && !isStored) throw bad(noReference(rollout.fields));
  const holders: JsonObject[] = [];
  const [value, text] = unwrapped(isAbsent(reference) ? rollout.fields : reference, holders);
  const around = [...holders, rollout.fields, rollout.metadata].filter(isObject);
  const setting = (name: string): Json | undefined => around.map((one) => one[name]).find((found) => !isEmpty(found));
  const language = setting("language");
  return {
    tests: testsIn(value, text, setting),
    language: typeof language === "string" ? language.toLowerCase() : undefined,
    ...ownLimits(setting),
  };
}

/** The innermost reference, and its text if it came as that. `holders` gains each object on the way, the innermost first. */
function unwrapped(
  given: Json | undefined,
  holders: JsonObject[],
): [value: Json | undefined, text: string | undefined] {
  const text = typeof given === "string" ? decompressed(given) : undefined;
  const value = text === undefined ? given : jsonOrText(text);
  if (!isObject(value)) return [value, text];
  holders.unshift(value);
  const wrapper = WRAPPERS.find((name) => !isEmpty(value[name]));
  return wrapper === undefined || holders.length > WRAPPERS.length ? [value, text] : unwrapped(value[wrapper], holders);
}

function testsIn(given: Json | undefined, text: string | undefined, setting: Setting): Tests {
  const isCode = typeof given === "string" && /^\s*assert\b/m.test(given);
  const value = Array.isArray(given) || isCode ? { tests: given } : given;
  if (!isObject(value)) throw bad(`the reference is ${kindOf(value)}; expected ${FORMS}`);

  // Parquet gives every row the fields of every form, and leaves the others' empty.
  const listed = CASES.flatMap((name) => casesIn(value[name]));
  const snippets = SNIPPETS.find((name) => !isEmpty(value[name]));
  if (listed.length === 0 && (snippets !== undefined || Array.isArray(given)))
    return fromSnippets(value, snippets ?? "tests");
  const { inputs, outputs } =
    listed.length > 0
      ? { inputs: listed.map(({ input }) => input), outputs: listed.map(({ output }) => output) }
      : value;
  if (!Array.isArray(inputs) || !Array.isArray(outputs)) {
    throw bad(`the reference has ${Object.keys(value).join(", ") || "no keys"}; expected ${FORMS}`);
  }
  if (inputs.length !== outputs.length || inputs.length === 0) {
    throw bad(`the reference has ${inputs.length} inputs and ${outputs.length} outputs`);
  }
  const checker = checkerIn(setting);
  const name = listed[0] === undefined ? nameIn(value, "fn_name") : functionOf(listed[0], value, setting);
  if (name === null) {
    const cases = inputs.map((input, at) => ({
      input: asStream(input).replaceAll("\r\n", "\n"),
      output: asStream(outputs[at]),
    }));
    return { cases, checker, namedStreams: setting("input_mode") === "file" };
  }
  if (checker !== undefined) throw bad("a checker judges printed output, and these tests call a function");
  // Text is passed on as it came, which keeps 2.0 a float.
  const calls = text !== undefined && listed.length === 0 ? text : stringifyExactly({ inputs, outputs });
  return { ...preparation(value), snippets: [], calls, entry_point: name };
}

/** Nothing, for a field that holds something else, such as test code or a count. */
function casesIn(field: Json | undefined): JsonObject[] {
  const value = typeof field === "string" ? jsonOrText(decompressed(field)) : field;
  if (isObject(value) && Array.isArray(value.input) && Array.isArray(value.output)) {
    const { input, output } = value;
    if (input.length !== output.length)
      throw bad(`the reference has ${input.length} inputs and ${output.length} outputs`);
    return input.map((one, at) => ({ input: one, output: output[at] }));
  }
  if (!Array.isArray(value) || !value.some(isObject)) return [];
  const isCase = (item: Json): item is JsonObject =>
    isObject(item) && item.input !== undefined && item.output !== undefined;
  if (!value.every(isCase)) throw bad("each of the reference's tests must have an input and an output");
  return value;
}

/** LiveCodeBench names it in the problem's `metadata`, which may be JSON text, and shows it in `starter_code`. */
function functionOf(first: JsonObject, reference: JsonObject, setting: Setting): string | null {
  const kind = first.testtype ?? first.type;
  if (typeof kind === "string" && kind.startsWith("stdin")) return null;
  const metadata = [first.metadata, setting("metadata")].map((one) =>
    typeof one === "string" ? jsonOrText(one) : one,
  );
  const names = [
    first.fn_name,
    reference.fn_name,
    setting("func_name"),
    ...metadata.map((one) => valueAt(one, ["func_name"])),
  ];
  const name = names.find((one) => typeof one === "string" && one !== "");
  if (typeof name === "string") return name;
  if (typeof kind !== "string" || !kind.startsWith("function")) return null;
  const shown = /^ +def (\w+)\(self/m.exec(String(setting("starter_code") ?? "").replace(/^#.*/gm, ""))?.[1];
  if (shown === undefined) throw bad("the tests call a function, and no fn_name or metadata.func_name names it");
  return shown;
}

function checkerIn(setting: Setting): Checker | undefined {
  for (const [name, style] of [
    ["checker", "testlib"],
    ["generated_checker", "open-r1"],
  ] as const) {
    const source = setting(name);
    if (typeof source === "string") return { source, style };
    if (source !== undefined) throw bad(`${name} is ${kindOf(source)}, not Python`);
  }
  return undefined;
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
  return isAbsent(value) || value === "" || (Array.isArray(value) && value.length === 0);
}

function bad(message: string): RewardError {
  return new RewardError("bad_reference", message);
}
