import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { BIN, folder } from "../support/command.js";

/** The packages that a run loads beside the bundles, on any thread. */
function packagesLoaded(output) {
  const args = [BIN, "score", "examples/rollouts.jsonl", "--workers", "1", "-o", folder()(output)];
  const env = { ...process.env, NODE_DEBUG: "module,esm" };
  const { status, stderr } = spawnSync(process.execPath, args, { env, encoding: "utf8", maxBuffer: 2 ** 28 });
  expect(status).toBe(0);
  return [...new Set([...stderr.matchAll(/node_modules\/([@\w.-]+)/g)].map(([, name]) => name))];
}

test("a plain run loads only the pool, and a format's package waits until it is used", () => {
  expect(packagesLoaded("rows.jsonl")).toEqual(["piscina"]);
  expect(packagesLoaded("rows.parquet")).toContain("hyparquet-writer");
});
