import { expect, test } from "vitest";
import { run } from "../support/command.js";

const play = async (...flags) =>
  (await run(["score", "examples/wordle/guesses.jsonl", "--reward", "wordle", ...flags])).rows;
const flatGroups = (rows) => [...new Set(rows.filter(({ flat }) => flat).map(({ group }) => group))].sort();

test("in the Wordle example, binary reward gives flat groups and partial credit gives signal", async () => {
  expect(flatGroups(await play("--option", "mode=binary"))).toEqual(["game-1", "game-2", "game-3"]);
  const rows = await play();
  expect(rows).toHaveLength(16);
  expect(flatGroups(rows)).toEqual([]);
  const first = rows.filter(({ group }) => group === "game-1");
  expect(first.map(({ reward }) => reward)).toEqual([0.2, 0.5, 0.8, 0.5]);
  expect(first.map(({ advantage }) => advantage)).toEqual([-1.22, 0, 1.22, 0].map((value) => expect.closeTo(value)));
});
