// npm run bench [NAME…]. Each figure is measured beside its floor or peer, in the same run.
import { availableParallelism, cpus } from "node:os";
import { code } from "./code.js";
import { cpu } from "./cpu.js";
import { files } from "./files.js";
import { judge } from "./judge.js";
import { lag } from "./lag.js";
import { lasting } from "./lasting.js";
import { math } from "./math.js";
import { memory } from "./memory.js";
import { python } from "./python.js";
import { report } from "./report.js";
import { scaling } from "./scaling.js";
import { overload, record, serve, tail } from "./serve.js";
import { start } from "./start.js";
import { step } from "./step.js";
import { verl } from "./verl.js";

const benchmarks: Record<string, () => Promise<void>> = {
  cpu,
  memory,
  scaling,
  start,
  files,
  lag,
  math,
  step,
  verl,
  serve,
  record,
  tail,
  overload,
  lasting,
  python,
  judge,
  code,
  report,
};
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benchmarks);

console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}`);
for (const name of names) {
  const benchmark = benchmarks[name];
  if (benchmark === undefined)
    throw new Error(`no benchmark "${name}"; there are ${Object.keys(benchmarks).join(", ")}`);
  console.log(`\n${name}`);
  await benchmark();
}
