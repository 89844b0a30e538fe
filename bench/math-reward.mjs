// Times the math reward on a file of rollouts, caches off, as math_verify_peer.py times the peer.
import { readFileSync } from "node:fs";
import { math } from "../dist/rewards/math.js";
import { TranscribedRollout } from "../dist/transcript/rollout.js";

const [path, passes] = process.argv.slice(2);
const rollouts = readFileSync(path, "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const options = math.options.parse({ cache_size: 0 });
const timings = [];
for (let pass = 0; pass < Number(passes); pass++) {
  const timing = { verdicts: [], milliseconds: [] };
  const before = process.cpuUsage();
  for (const { prompt, response, ground_truth } of rollouts) {
    const started = performance.now();
    const rollout = new TranscribedRollout({ prompt, completion: response, reference: ground_truth, fields: {} });
    timing.verdicts.push(Boolean(math.score(response, ground_truth, rollout, options).value));
    timing.milliseconds.push(performance.now() - started);
  }
  const { user, system } = process.cpuUsage(before);
  timings.push({ ...timing, cpu: (user + system) / 1e6 });
}
console.log(JSON.stringify([timings[0], timings.at(-1)]));
