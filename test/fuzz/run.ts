// npm run fuzz [SEED [RUNS]]: looks for throws, for slow answers, and for time that grows faster than the input.
import fc from "fast-check";
import { expression, FRAGMENTS, MARKERS, markerSoup, soup } from "./inputs.js";
import { assertAlwaysRead, assertAlwaysScored, readEveryWay, score } from "./throws.js";

const seed = Number(process.argv[2] ?? Date.now() % 1e9);
const runs = Number(process.argv[3] ?? 100_000);
console.log(`seed ${seed}`);
assertAlwaysScored(runs, seed);
assertAlwaysRead(runs, seed);
console.log(`${runs} random answers and as many transcripts: nothing thrown`);

/** The best of a few tries, since a pause of the machine says nothing about the input. */
function milliseconds(completion, reference, enough, run = score) {
  let best = Infinity;
  for (let tries = 0; tries < 5 && best > enough; tries++) {
    const started = performance.now();
    const { status, message } = run(completion, reference);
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

const faults = [];

/** Repeats each unit within each frame, and notes those whose time grows faster than their length. */
function grow(what, units, frames, longest, run?) {
  let worst = 0;
  for (const unit of units.filter(Boolean)) {
    for (const [before, after] of frames) {
      const at = (length, enough) => milliseconds(before + unit.repeat(length / unit.length) + after, "7", enough, run);
      const [short, usual] = [Math.max(at(250, 2), at(3000, 2)), at(longest / 16, 2)];
      const long = at(longest, 32 * usual);
      worst = Math.max(worst, short, usual);
      // Sixteen times the input may take sixteen times as long, and caches add some; a quadratic step takes 256 times.
      if (long > 10 + 64 * usual) {
        const times = [short, usual, long].map((time) => time.toFixed(1));
        faults.push(`${JSON.stringify([before, unit, after])}: ${times.join(", ")} ms`);
      }
    }
  }
  const [count, kB] = [units.length * frames.length, longest / 1000];
  console.log(
    `${count} repetitions of ${what} up to ${kB} kB; the worst up to ${kB / 16} kB took ${worst.toFixed(1)} ms`,
  );
}

const ANSWERS = [
  ["", ""],
  ["\\boxed{", "}"],
  ["<answer>", "</answer>"],
  ["The answer is ", "."],
  ["#### ", "\nSo."],
  ["\\boxed{1}", ""],
];
grow("answers", [...FRAGMENTS, ...fc.sample(soup(4), { seed, numRuns: runs / 200 })], ANSWERS, 320_000);
const TURNS = [
  ["", ""],
  ["<tool_call>", "</code>"],
];
grow("markers", [...MARKERS, ...fc.sample(markerSoup(5), { seed, numRuns: runs / 100 })], TURNS, 48_000, readEveryWay);
console.log(`${faults.length} too slow`);
for (const fault of faults) console.log(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
