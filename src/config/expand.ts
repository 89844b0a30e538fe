// Rewrites a configuration's short forms, so that flags can then set any key within it.
import { basename, extname, resolve } from "node:path";
import { importOf, moduleOf } from "../model/plan.js";
import { isObject, type Json, type JsonObject } from "../util/json.js";

/** Also makes paths absolute, from the folder `base`. What it does not recognise is left for the schema to refuse. */
export function expand(config: JsonObject, base: string): JsonObject {
  const { plugins, rubrics, advantage, python, input } = config;
  const expanded = Object.fromEntries(Object.entries(config).filter(([, value]) => value !== null));
  if (typeof advantage === "string") expanded.advantage = { estimator: advantage };
  if (typeof plugins === "string" || Array.isArray(plugins)) expanded.plugins = absolute(plugins, base);
  if (typeof python === "string" || isObject(python)) expanded.python = expandPython(python, base);
  if (isObject(input) && typeof input.references === "string") {
    expanded.input = { ...input, references: resolve(base, input.references) };
  }
  if (isObject(rubrics)) expanded.rubrics = mapValues(rubrics, (rubric) => expandRubric(rubric, base));
  return expanded;
}

/** A lone term is named after its reward, or after the file's export. */
export function termName(use: string): string {
  const module = moduleOf(use);
  if (module === undefined) return importOf(use)?.name ?? use;
  const { file, exported = "default" } = module;
  return exported === "default" ? basename(file, extname(file)) : exported;
}

function expandPython(python: string | JsonObject, base: string): JsonObject {
  const { executable, path, ...rest } = typeof python === "string" ? ({ executable: python } as JsonObject) : python;
  // A bare name is looked for on PATH.
  const isPath = typeof executable === "string" && executable.includes("/");
  const folders = typeof path === "string" || Array.isArray(path) ? absolute(path, base) : path;
  return { ...rest, executable: isPath ? resolve(base, executable) : executable, path: folders };
}

function absolute(paths: string | Json[], base: string): Json[] {
  return [paths].flat().map((path) => (typeof path === "string" ? resolve(base, path) : path));
}

function expandRubric(rubric: Json | undefined, base: string): Json | undefined {
  const use = isObject(rubric) ? rubric.use : rubric;
  if (typeof use === "string") return { [termName(use)]: expandTerm(rubric, base) };
  return isObject(rubric) ? mapValues(rubric, (term) => expandTerm(term, base)) : rubric;
}

function expandTerm(term: Json | undefined, base: string): Json | undefined {
  const long = typeof term === "string" ? { use: term } : term;
  if (!isObject(long) || typeof long.use !== "string" || moduleOf(long.use) === undefined) return long;
  return { ...long, use: resolve(base, long.use) };
}

function mapValues(object: JsonObject, change: (value: Json | undefined) => Json | undefined): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
}
