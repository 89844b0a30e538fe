// For the command only: V8's flags belong to the whole process, so the library must leave them alone.
import { setFlagsFromString } from "node:v8";
import type { Plan } from "../model/plan.js";

/** On a run of a few seconds, compiling takes a fifth of the CPU, and each thread does all of it again. */
const FOR_ALL = [
  "--always-sparkplug",
  "--no-turbo-loop-peeling",
  // Strings come in more kinds, and the verifier's nodes in more shapes, than the four that V8 keeps track of.
  "--max-valid-polymorphic-map-count=12",
];
/** The verifier has several hundred hot functions. Rewards with less code run faster when it is inlined. */
const FOR_MATH = ["--max-inlined-bytecode-size-cumulative=0"];

/** Call it once the threads have started: after a flag has changed, V8 refuses saved bytecode, Node's own too. */
export function tuneCompiler({ rubrics }: Plan): void {
  // Later versions have other tiers and flags, and have not been measured.
  if (!process.versions.v8.startsWith("11.")) return;
  const usesMath = rubrics.some(({ terms }) => terms.some(({ use }) => use === "math"));
  for (const flag of usesMath ? [...FOR_ALL, ...FOR_MATH] : FOR_ALL) setFlagsFromString(flag);
}
