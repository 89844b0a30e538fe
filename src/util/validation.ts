import { closest, distance } from "fastest-levenshtein";
import * as z from "zod";
import { ConfigError } from "./errors.js";

/** Says that a name is unknown, with the nearest known one. */
export function unknownName(what: string, name: string, known: readonly string[]): string {
  if (known.length === 0) return `unknown ${what} "${name}"; there are none`;
  const nearest = closest(name, known);
  const near = distance(name, nearest) <= Math.max(2, name.length / 2) || nearest.includes(name);
  return `unknown ${what} "${name}"${near ? `; did you mean "${nearest}"?` : "."} Known: ${known.join(", ")}`;
}

/** An object that refuses other keys by name. */
export function section<Shape extends z.ZodRawShape>(shape: Shape, what = "key") {
  const known = Object.keys(shape);
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys.map((key) => unknownName(what, key, known)).join("; ")
        : undefined,
  });
}

/** One of a closed list of names. */
export function oneOf<const Names extends readonly [string, ...string[]]>(what: string, names: Names) {
  return z.enum(names, { error: (issue) => unknownName(what, String(issue.input), names) });
}

/** Checks a value, and names each fault by its path below `where`. */
export function validate<Schema extends z.ZodType>(schema: Schema, value: unknown, where = ""): z.output<Schema> {
  // Most schemas check one value in a run, which is too few to be worth compiling them.
  const result = schema.safeParse(value, {
    jitless: true,
    error: (issue) => (issue.input === undefined ? "is required" : undefined),
  });
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) => {
    const at = [where, ...path].filter((part) => part !== "").join(".");
    return at === "" ? message : `${at}: ${message}`;
  });
  throw new ConfigError(faults.join("\n"));
}
