// For the command only: V8's flags belong to the whole process, so the library must leave them alone.
import { setFlagsFromString } from "node:v8";

/** Once a flag has changed, Node's own modules load without their code cache, so the threads must have started. */
const SETTLED_MS = 1000;

/**
 * Has V8 inline less from then on. Every thread optimises several hundred of the verifier's functions, and with the
 * usual inlining that takes a quarter of the CPU of a run of 100,000 rollouts.
 */
export function limitInliningSoon(): void {
  // Later versions have other tiers, and have not been measured.
  if (!process.versions.v8.startsWith("11.")) return;
  setTimeout(() => setFlagsFromString("--max-inlined-bytecode-size-cumulative=100"), SETTLED_MS).unref();
}
