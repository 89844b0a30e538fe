import { expect, test } from "vitest";
import { run } from "../support/command.js";

test("it lists only the rewards that are named", async () => {
  const { out } = await run(["rewards", "field", "gsm8k", "--json"]);
  expect(JSON.parse(out)).toMatchObject([{ name: "field", options: [{ name: "path" }] }, { name: "gsm8k" }]);
});

test("an unknown name suggests the nearest", async () => {
  const { status, err } = await run(["rewards", "gsm8"]);
  expect([status, err]).toEqual([2, expect.stringContaining('did you mean "gsm8k"')]);
});
