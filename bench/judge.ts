// The judge against a stand-in in this process that takes 1 s, so that the limit is also the most verdicts a second.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { countLines, measured, ROLLSCORE, round, toLines } from "./measure.js";

const LIMIT = 1024;
const CALLS = 60 * LIMIT;
const CRITERIA = Array.from({ length: 10 }, (_, at) => ({ criterion: `It makes point ${at}.`, points: 1 }));

export async function judge(): Promise<void> {
  console.table({
    ceiling: { "verdicts/s": LIMIT, "with start-up": LIMIT, "most at once": LIMIT },
    judge: await judged("judge", 1, "yes"),
    "checklist of ten": await judged("checklist", CRITERIA, JSON.stringify({ criteria_met: true })),
  });
}

async function judged(reward: string, reference: unknown, content: string): Promise<Record<string, number>> {
  const rollouts = Array.isArray(reference) ? CALLS / reference.length : CALLS;
  const reply = JSON.stringify({ choices: [{ finish_reason: "stop", message: { content } }] });
  let [active, peak] = [0, 0];
  let firstAt: number | undefined;
  const server = createServer((request, response) => {
    firstAt ??= performance.now();
    peak = Math.max(peak, ++active);
    request.resume();
    setTimeout(() => {
      active--;
      response.end(reply);
    }, 1000);
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 2 * LIMIT }), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const flags = ["--reward", reward, "--option", `base_url=${url}`, "--option", `max_concurrent=${LIMIT}`];
  const { stdin, stdout, usage } = measured([ROLLSCORE, "score", ...flags, "--group-size", "8", "--workers", "2"]);
  const output: Buffer[] = [];
  let lastAt = 0;
  stdout.on("data", (bytes: Buffer) => {
    output.push(bytes);
    lastAt = performance.now();
  });
  const rollout = (id: number) => ({
    group: id >> 3,
    prompt: "How many?",
    completion: `${"So. ".repeat(250)}${id}`,
    reference,
  });
  stdin.end(toLines(Array.from({ length: rollouts }, (_, id) => rollout(id))));
  const [{ wall }] = await Promise.all([usage, once(stdout, "end")]);
  server.close();
  const rows = Buffer.concat(output);
  if (countLines(rows) !== rollouts || rows.includes('"reward":null')) throw new Error("some rollouts were not judged");
  const sustained = round((CALLS * 1000) / (lastAt - (firstAt ?? 0)));
  return { "verdicts/s": sustained, "with start-up": round(CALLS / wall), "most at once": peak };
}
