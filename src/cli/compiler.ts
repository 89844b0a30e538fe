// For the command only: V8's flags belong to the whole process, so the library must leave them alone.
import { setFlagsFromString } from "node:v8";
import type { Plan } from "../core/plan.js";

/**
 * Each thread optimises several hundred of the verifier's functions, which by default takes a quarter of the CPU of a
 * run of 100,000 rollouts. Rewards with less code run faster with the defaults.
 */
const FOR_MATH = [
  "--max-inlined-bytecode-size-cumulative=0",
  "--no-turbo-loop-peeling",
  "--always-sparkplug",
  // Nodes come in more shapes, and strings in more kinds, than the four that V8 keeps track of.
  "--max-valid-polymorphic-map-count=12",
];

/** Call it once the threads have started: after a flag has changed, Node's own modules load without their code cache. */
export function tuneCompiler({ rubrics }: Plan): void {
  const usesMath = rubrics.some(({ terms }) => terms.some(({ use }) => use === "math"));
  // Later versions have other tiers and flags, and have not been measured.
  if (usesMath && process.versions.v8.startsWith("11.")) for (const flag of FOR_MATH) setFlagsFromString(flag);
}
