// npm run demo [-- FLAGS for rollscore serve]: a server that is fed by a simulated policy until Ctrl-C.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { SimulatedTrainer } from "./trainer.js";

const STEP_MS = 2000;

const command = ["dist/cli/main.js", "serve", "--config", "examples/demo/rollscore.yaml", ...process.argv.slice(2)];
const server = spawn(process.execPath, command, { stdio: ["ignore", "inherit", "pipe"] });
let stopping = false;
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, stop);
server.on("close", (status) => process.exit(status ?? 1));

for await (const line of createInterface(server.stderr)) {
  console.error(line);
  const address = /^listening on (\S+)/.exec(line)?.[1];
  if (address !== undefined) void train(address).catch(stop);
}

async function train(address: string): Promise<void> {
  console.error(`The policy is simulated, mishaps included: no model runs. Metrics are at ${address}/metrics`);
  console.error("For dashboards: docker compose -f metrics/compose.yml up, then open http://127.0.0.1:3000");
  const trainer = new SimulatedTrainer(address);
  for (let step = 1; !stopping; step++) {
    const groups = await trainer.step(STEP_MS);
    const verdicts = groups.flatMap(({ rollouts }) => rollouts.map(({ correct }) => correct));
    const right = ((100 * verdicts.filter(Boolean).length) / verdicts.length).toFixed(0);
    console.log(
      `simulated step ${step}: ${right}% right, ${groups.filter(({ flat }) => flat).length} of ${groups.length} groups flat`,
    );
  }
}

function stop(cause: unknown): void {
  if (stopping) return;
  if (cause instanceof Error) console.error(cause.message);
  stopping = true;
  server.kill("SIGTERM");
}
