// What a trainer waits for.
import { execFileSync } from "node:child_process";
import { outsideData, PYTHON, ROLLSCORE } from "./measure.js";

export async function step(): Promise<void> {
  const data = outsideData("math/math-rollouts.jsonl");
  if (data === undefined) return;
  const options = { input: JSON.stringify(data), encoding: "utf8", stdio: "pipe" } as const;
  console.table(JSON.parse(execFileSync(PYTHON, ["bench/step.py", process.execPath, ROLLSCORE], options)));
}
