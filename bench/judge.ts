// The judge against a stand-in in this process that takes 1 s, so that the limit is also the most verdicts a second.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { countLines, measured, ROLLSCORE, round, toLines } from "./measure.js";

const LIMIT = 1024;
const ROLLOUTS = 60 * LIMIT;
const REPLY = JSON.stringify({ choices: [{ finish_reason: "stop", message: { content: "yes" } }] });

export async function judge(): Promise<void> {
  let [active, peak] = [0, 0];
  let firstAt: number | undefined;
  const server = createServer((request, response) => {
    firstAt ??= performance.now();
    peak = Math.max(peak, ++active);
    request.resume();
    setTimeout(() => {
      active--;
      response.end(REPLY);
    }, 1000);
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 2 * LIMIT }), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const flags = ["--reward", "judge", "--option", `base_url=${url}`, "--option", `max_concurrent=${LIMIT}`];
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
    reference: 1,
  });
  stdin.end(toLines(Array.from({ length: ROLLOUTS }, (_, id) => rollout(id))));
  const [{ wall }] = await Promise.all([usage, once(stdout, "end")]);
  server.close();
  const rows = Buffer.concat(output);
  if (countLines(rows) !== ROLLOUTS || rows.includes('"reward":null')) throw new Error("some rollouts were not judged");
  const sustained = round((ROLLOUTS * 1000) / (lastAt - (firstAt ?? 0)));
  console.table({
    ceiling: { "verdicts/s": LIMIT, "with start-up": LIMIT, "most at once": LIMIT },
    rollscore: { "verdicts/s": sustained, "with start-up": round(ROLLOUTS / wall), "most at once": peak },
  });
}
