import { createRequire } from "node:module";
import { clip, RecordError } from "../util/errors.js";

/** Finds a task's rubric: by its exact name, else the first glob that fits, else `default`. */
export function router(patterns: readonly string[]): (task: string | undefined) => number {
  const globs = patterns.map((pattern) => (/[*?[{]/.test(pattern) ? glob(pattern) : undefined));
  const fallback = patterns.indexOf("default");
  return (task) => {
    const exact = task === undefined ? -1 : patterns.indexOf(task);
    if (exact >= 0) return exact;
    const matched = task === undefined ? -1 : globs.findIndex((matches) => matches?.(task));
    if (matched >= 0 || fallback >= 0) return matched >= 0 ? matched : fallback;
    const what = task === undefined ? "a rollout without a task" : `the task "${clip(task, 80)}"`;
    throw new RecordError(`no rubric for ${what}, and no default; there are rubrics for ${patterns.join(", ")}`);
  };
}

function glob(pattern: string): (task: string) => boolean {
  // Loaded here, since every worker would pay for it and few configurations have a glob.
  const picomatch: typeof import("picomatch") = createRequire(import.meta.url)("picomatch");
  // Tasks are not paths, so a star crosses slashes too.
  const flatten = (text: string): string => text.replaceAll("/", "∕");
  const matches = picomatch(flatten(pattern), { dot: true, nonegate: true });
  return (task) => matches(flatten(task));
}
