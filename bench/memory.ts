import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { countLines, FLOOR, measured, ROLLSCORE, round, toLines } from "./measure.js";

const CHUNKS = 1500;
const PER_CHUNK = 1000;
const STALL_MS = 8000;
const completion = `${"Some working. ".repeat(40)}#### 4`;

/** Peak memory over 1.5 million piped rollouts, with a consumer that reads nothing at first. */
export async function memory(): Promise<void> {
  console.table({
    floor: await stalled([FLOOR, "-"]),
    rollscore: await stalled([ROLLSCORE, "score", "--reward", "gsm8k", "--group-size", "8", "--workers", "2"]),
  });
}

async function stalled(args: string[]): Promise<object> {
  const { stdin, stdout, usage } = measured(args);
  let sent = 0;
  const feed = async (): Promise<void> => {
    for (; sent < CHUNKS; sent++) {
      const rollout = (_: unknown, i: number) => ({
        id: `${sent}-${i}`,
        prompt_id: `${sent}-${i >> 3}`,
        completion,
        reference: i % 8,
      });
      await new Promise((written) => stdin.write(toLines(Array.from({ length: PER_CHUNK }, rollout)), written));
    }
    stdin.end();
  };
  const feeding = feed();
  await sleep(STALL_MS);
  const taken = sent * PER_CHUNK;
  let rows = 0;
  stdout.on("data", (bytes: Buffer) => {
    rows += countLines(bytes);
  });
  await Promise.all([feeding, finished(stdout)]);
  return { "peak MiB": round((await usage).peakMiB), "taken while stalled": taken, rows };
}
