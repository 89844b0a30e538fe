import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { countLines, FLOOR, measured, quantile, ROLLSCORE, round, toLines } from "./measure.js";

const GROUPS = 1000;
const WARM_UP = 20;
const SIZE = 8;

/** The time from writing a group's last rollout into the pipe to reading its last row. */
export async function lag(): Promise<void> {
  console.table({
    floor: await lags([FLOOR, "-"]),
    rollscore: await lags([ROLLSCORE, "score", "--reward", "gsm8k", "--group-size", `${SIZE}`, "--workers", "2"]),
  });
}

async function lags(args: string[]): Promise<object> {
  const { stdin, stdout, usage } = measured(args);
  let rows = 0;
  stdout.on("data", (bytes: Buffer) => {
    rows += countLines(bytes);
  });
  const times: number[] = [];
  for (let group = 0; group < WARM_UP + GROUPS; group++) {
    const rollouts = Array.from({ length: SIZE }, (_, i) => ({
      prompt_id: group,
      completion: `#### ${i}`,
      reference: 1,
    }));
    stdin.write(toLines(rollouts.slice(0, -1)));
    await sleep(2);
    const sent = performance.now();
    stdin.write(toLines(rollouts.slice(-1)));
    while (rows < (group + 1) * SIZE) await once(stdout, "data");
    if (group >= WARM_UP) times.push(performance.now() - sent);
  }
  stdin.end();
  await usage;
  return { "median ms": round(quantile(times, 0.5), 2), "p99 ms": round(quantile(times, 0.99), 2) };
}
