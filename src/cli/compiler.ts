// V8's flags belong to the whole process, so only commands set them. They save 4% of the CPU time of `gsm8k` and 6% of
// `math` in `bench -- cpu`, by compiling less and by telling more kinds of string and node apart.

import { setFlagsFromString } from "node:v8";
import type { Plan } from "../model/plan.js";

const FOR_ALL = "--always-sparkplug --no-turbo-loop-peeling --max-valid-polymorphic-map-count=12";

/** Call it once the threads have started: after a flag has changed, V8 refuses saved bytecode, Node's own too. */
export function tuneCompiler({ rubrics, extraFields }: Plan): void {
  // Later versions have other tiers and flags, and have not been measured.
  if (!process.versions.v8.startsWith("11.")) return;
  // A report keeps most of its first groups as examples. V8 would conclude that all live long, which doubles the time.
  if (extraFields?.kind === "facts") setFlagsFromString("--no-allocation-site-pretenuring");
  const usesMath = rubrics.some(({ terms }) => terms.some(({ use }) => use === "math"));
  setFlagsFromString(usesMath ? `${FOR_ALL} --max-inlined-bytecode-size-cumulative=0` : FOR_ALL);
}
