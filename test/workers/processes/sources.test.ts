// A run keeps the code that it started with, and its hash says which that is.
import { rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { folder, run, start } from "../../support/command.js";
import { lacks } from "../../support/data.js";

const script = (n, extension) => ({
  [`r.${extension}`]: `import { early } from "./early.${extension}";
export default (text) => text === "exit" ? process.exit(1) : ${n} + early;
export const late = async (text) => text === "exit" ? process.exit(1) : (await import("./late.${extension}")).late;`,
  [`early.${extension}`]: `export const early = ${10 * n};`,
  [`late.${extension}`]: `export const late = ${11 * n};`,
});
const python = (n) => ({
  "r.py": `import os
from helpers.early import EARLY
def score(response, reference):
    if response == "exit": os._exit(1)
    import late
    return ${n} + EARLY + late.LATE`,
  "helpers/__init__.py": "",
  "helpers/early.py": `EARLY = ${4 * n}`,
  "late.py": `LATE = ${6 * n}`,
});
const common = (n) => ({
  "r.cjs": `const early = require("./early.json"); module.exports = (text) => text === "exit" ? process.exit(1) : ${n} + early;`,
  "early.json": `${10 * n}`,
});

test.for([
  ["r.ts", (n) => script(n, "ts")],
  ["r.mjs", (n) => script(n, "mjs")],
  ["r.mjs:late", (n) => script(n, "mjs")],
  ["r.cjs", common],
  ["r.py", python],
  ["r.py:score", python, "removed"],
])("%s gives the same after its files change and its worker is replaced", async ([use, files, removed], { skip }) => {
  skip(use.includes(".py") && lacks("python3"));
  const path = folder(files(1));
  const job = start(["score", "--reward", path(use), "--workers", "1"]);
  job.send({ completion: "exit" });
  await job.untilRows(1);
  for (const [name, text] of Object.entries(files(2))) removed ? rmSync(path(name)) : writeFileSync(path(name), text);
  job.send({ completion: "exit" }, { completion: "x" });
  await job.untilRows(3);
  expect(job.rows().map(({ reward }) => reward)).toEqual([null, null, 11]);
});

test.for([
  ["r.mjs", script(1, "mjs"), "late.mjs"],
  ["r.py", python(1), "late.py"],
])("the hash of %s covers its code, and not where that is", async ([use, files, imported], { skip }) => {
  skip(use.includes(".py") && lacks("python3"));
  const hashOf = async (given) =>
    (await run(["score", "--emit", "groups", "--reward", folder(given)(use)], [{ completion: "x" }])).rows[0]
      .config_hash;
  const [first, moved, edited] = await Promise.all(
    [files, files, { ...files, [imported]: `${files[imported]}\n` }].map(hashOf),
  );
  expect(moved).toBe(first);
  expect(edited).not.toBe(first);
});
