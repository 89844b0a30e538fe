// npm run fuzz [SEED [RUNS]]: looks for throws, for slow answers, and for time that grows faster than the input.
import fc from "fast-check";
import { expression, FRAGMENTS, soup } from "./inputs.js";
import { assertAlwaysScored, score } from "./throws.js";

const seed = Number(process.argv[2] ?? Date.now() % 1e9);
const runs = Number(process.argv[3] ?? 100_000);
console.log(`seed ${seed}`);
assertAlwaysScored(runs, seed);
console.log(`${runs} random inputs: nothing thrown`);

/** The best of a few tries, since a pause of the machine says nothing about the input. */
function milliseconds(completion, reference, enough) {
  let best = Infinity;
  for (let tries = 0; tries < 5 && best > enough; tries++) {
    const started = performance.now();
    const { status, message } = score(completion, reference);
    best = Math.min(best, performance.now() - started);
    if (status !== "scored") throw new Error(`${message}, on ${JSON.stringify(completion.slice(0, 100))}`);
  }
  return best;
}

const slowest = fc
  .sample(fc.tuple(expression, expression), { seed, numRuns: runs / 10 })
  .map(([answer, reference]) => [milliseconds(`\\boxed{${answer}}`, reference, 2), answer, reference])
  .reduce((a, b) => (a[0] > b[0] ? a : b));
console.log(
  `${runs / 10} pairs of expressions: the slowest took ${slowest[0].toFixed(1)} ms: ${slowest[1]} against ${slowest[2]}`,
);

const FRAMES = [
  ["", ""],
  ["\\boxed{", "}"],
  ["<answer>", "</answer>"],
  ["The answer is ", "."],
  ["#### ", "\nSo."],
  ["\\boxed{1}", ""],
];
const units = [...FRAGMENTS, ...fc.sample(soup(4), { seed, numRuns: runs / 200 })].filter(Boolean);
const faults = [];
let worst = 0;
for (const unit of units) {
  for (const [before, after] of FRAMES) {
    const at = (length, enough) => milliseconds(before + unit.repeat(length / unit.length) + after, "7", enough);
    const [short, usual] = [Math.max(at(250, 2), at(3000, 2)), at(20_000, 2)];
    const long = at(320_000, 32 * usual);
    worst = Math.max(worst, short, usual);
    // Sixteen times the input may take sixteen times as long, and caches add some; a quadratic step takes 256 times.
    if (long > 10 + 64 * usual) {
      faults.push(
        `${JSON.stringify([before, unit, after])}: ${short.toFixed(1)}, ${usual.toFixed(1)} and ${long.toFixed(1)} ms`,
      );
    }
  }
}
console.log(
  `${units.length * FRAMES.length} repetitions up to 320 kB: ${faults.length} too slow; the worst up to 20 kB took ${worst.toFixed(1)} ms`,
);
for (const fault of faults) console.log(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
