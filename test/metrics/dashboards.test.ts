import { spawn, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { SimulatedTrainer } from "../../examples/demo/trainer.js";
import { dashboards } from "../../metrics/dashboards/index.js";
import { folder } from "../support/command.js";
import { lacks } from "../support/data.js";
import { standIn } from "../support/judge.js";
import { serve } from "../support/server.js";

const committed = Object.keys(dashboards).map((path) => JSON.parse(readFileSync(path, "utf8")));
const queries = committed.flatMap(({ panels }) =>
  panels.flatMap(({ title, targets = [] }) => targets.map(({ expr }) => ({ title, expr }))),
);
const eventually = (holds) => vi.waitUntil(holds, { timeout: 40_000, interval: 100 });

async function prometheus(target) {
  const probe = createServer().listen(0, "127.0.0.1");
  await new Promise((listening) => probe.on("listening", listening));
  const address = `127.0.0.1:${probe.address().port}`;
  await new Promise((closed) => probe.close(closed));
  const config = {
    global: { scrape_interval: "250ms" },
    scrape_configs: [{ job_name: "rollscore", static_configs: [{ targets: [target] }] }],
  };
  const path = folder({ "config.yml": JSON.stringify(config) });
  const flags = [`--config.file=${path("config.yml")}`, `--storage.tsdb.path=${path("data")}`];
  const child = spawn("prometheus", [...flags, `--web.listen-address=${address}`], { stdio: "ignore" });
  onTestFinished(() => new Promise((gone) => child.on("close", gone).kill("SIGKILL")));
  await eventually(() =>
    fetch(`http://${address}/-/ready`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
  return async (query, time = Date.now() / 1000) => {
    const reply = await (await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query, time })}`)).json();
    if (reply.status !== "success") throw new Error(`${query}: ${reply.error}`);
    return reply.data.result;
  };
}

test("the committed dashboards are what their source generates", () => {
  expect(committed).toEqual(JSON.parse(JSON.stringify(Object.values(dashboards))));
});

test.skipIf(lacks("promtool"))("the configuration is valid, and the alerts pass their own tests", () => {
  for (const args of ["check config metrics/prometheus.yml", "test rules metrics/alerts.test.yml"]) {
    const { status, stdout, stderr } = spawnSync("promtool", args.split(" "), { encoding: "utf8" });
    expect(status, stdout + stderr).toBe(0);
  }
});

test.skipIf(lacks("prometheus") || lacks("python3"))(
  "on the demo, every panel has data, and the mean reward is the rows' own",
  async () => {
    const judge = { use: "judge", options: { base_url: (await standIn(() => "1")).url, model: "m" } };
    const others = ["--set", `rubrics.others=${JSON.stringify({ code: "code", judge })}`];
    const { url, post } = await serve("--config", "examples/demo/rollscore.yaml", ...others);
    const program = (n) => ({
      task: "others",
      completion: `\`\`\`python\nprint(${n})\n\`\`\``,
      reference: { inputs: [""], outputs: ["1"] },
    });
    const scoreProgram = (n) => post("/v1/score?run=others", { rollouts: [program(n)] });
    const ask = await prometheus(new URL(url).host);
    const trainer = new SimulatedTrainer(url);
    /** The time of the first scrape from now on. */
    const nextScrape = async () => {
      const now = Date.now() / 1000;
      const after = async () => (await ask("up[1m]"))[0]?.values.find(([time, up]) => time > now && up === "1");
      return (await eventually(after))[0];
    };

    await Promise.all([trainer.step(50), scoreProgram(0)]);
    const from = await nextScrape();
    const rows = [];
    for (let step = 0; step < 6; step++) rows.push(...(await trainer.step(200)).flatMap(({ rollouts }) => rollouts));
    await scoreProgram(1);
    const to = await nextScrape();

    const window = `${Math.round((to - from) * 1000) + 1}ms`;
    const valuesOf = async (expr, task = ".*") => {
      const query = expr
        .replaceAll("$run", "simulated")
        .replaceAll("$task", task)
        .replaceAll("$__rate_interval", window);
      return (await ask(query, to)).map(({ value }) => Number(value[1]));
    };
    const moving = new Set();
    for (const { title, expr } of queries) {
      const values = await valuesOf(expr);
      expect(values.filter(Number.isFinite), `${title}: ${expr}`).not.toEqual([]);
      if (values.some(Boolean)) moving.add(title);
    }
    // Between steps nothing waits, so the gauges of what waits are back at 0.
    expect(queries.map(({ title }) => title).filter((title) => !moving.has(title))).toEqual([
      "Open groups",
      ...Array(3).fill("Queues"),
    ]);

    const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
    const exprOf = (name) => queries.find(({ title }) => title === name).expr;
    const scored = rows.filter(({ reward }) => reward !== null);
    const hard = scored.filter(({ task }) => task === "simulated/fractions");
    expect(scored.some(({ reward }) => reward < 0)).toBe(true);
    expect(await valuesOf(exprOf("Mean reward"))).toEqual([
      expect.closeTo(mean(scored.map(({ reward }) => reward)), 3),
    ]);
    expect(await valuesOf(exprOf("Mean reward"), "simulated/fractions")).toEqual([
      expect.closeTo(mean(hard.map(({ reward }) => reward)), 3),
    ]);
    expect(await valuesOf(exprOf("Unscored"))).toEqual([expect.closeTo(1 - scored.length / rows.length, 3)]);
    const lengths = rows.flatMap(({ scores }) => scores.length.value ?? []);
    expect(Math.min(...(await valuesOf(exprOf("Mean of each term"))))).toBeCloseTo(mean(lengths), 3);

    const named = [
      readFileSync("metrics/alerts.yml", "utf8"),
      JSON.stringify(committed.map(({ templating }) => templating)),
    ];
    for (const metric of named.join().match(/rollscore_\w+/g)) expect(await ask(metric, to), metric).not.toEqual([]);
  },
);
