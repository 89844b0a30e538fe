import { expect, test } from "vitest";
import { fixture, folder, run } from "../../support/command.js";

const DEFINED = `import { defineReward, RewardError, z } from "rollscore";
export const a = defineReward({ name: "prize", description: "Pays.", options: z.object({ amount: z.number().default(2) }),
  score(completion: string, _r, _o, { amount }) { if (!completion) throw new RewardError("invalid", "empty"); return { value: amount, metrics: { n: 1 } }; } });`;

test("a plain function gets the completion's text, the reference, unknown fields and options", async () => {
  const input = [{ completion: [{ role: "assistant", content: "hi" }], reference: { a: 1 }, unknown: 5 }];
  const { rows } = await run(
    ["score", "--reward", `${fixture("moody.mjs")}:echo`, "--option", "n=2", "--option", "s=a=b"],
    input,
  );
  expect(JSON.parse(rows[0].scores.echo.explanation)).toEqual({
    completion: "hi",
    reference: { a: 1 },
    unknown: 5,
    options: { n: 2, s: "a=b" },
  });
});

test.each([
  ["r.ts", "export default (c: string): number => c.length;", "", "r"],
  ["r.mjs", "export const only = async (c) => c.length;", "", "only"],
  ["r.cjs", "module.exports = (c) => c.length;", "", "r"],
  ["r.js", "module.exports = { f: (c) => c.length, g: () => 0 };", ":f", "f"],
])("%s loads", async (name, source, exported, term) => {
  const { rows } = await run(
    ["score", "--reward", folder({ [name]: source })(name) + exported],
    [{ completion: "abc" }],
  );
  expect(rows[0].reward).toBe(3);
  expect(Object.keys(rows[0].scores)).toEqual([name === "r.mjs" ? "r" : term]);
});

test("a folder of plug-ins registers rewards, which are listed and checked like built-ins", async () => {
  const config = folder({ "mine/prize.ts": DEFINED, "c.yaml": "plugins: [./mine]" })("c.yaml");
  const { rows } = await run(
    ["score", "--config", config, "--reward", "prize", "--option", "amount=5"],
    [{ completion: "x" }, { completion: "" }],
  );
  expect(rows.map((row) => row.scores.prize)).toEqual([
    { status: "scored", value: 5, metrics: { n: 1 } },
    { status: "failed", code: "invalid", message: "empty" },
  ]);
  expect((await run(["rewards", "--config", config])).out).toMatch(
    /gsm8k: .*prize: Pays\.\n {2}amount \(number, default 2\)/s,
  );
  expect((await run(["score", "--config", config, "--reward", "prize", "--option", "amont=5"])).err).toContain(
    'did you mean "amount"',
  );
});

test.each([
  ["export const good = () => 1;", ":god", 'did you mean "good"'],
  ["export const a = () => 1, b = () => 1;", "", "name one"],
  ["export const = ;", "", "failed to load"],
  ["throw new Error('broken');", "", "broken"],
  ["process.exit(0);", "", "failed to load"],
])("the module `%s` is refused at start-up", async (source, exported, message) => {
  const { status, err } = await run(
    ["score", "--reward", folder({ "r.ts": source })("r.ts") + exported],
    [{ completion: "x" }],
  );
  expect([status, err]).toEqual([2, expect.stringContaining(message)]);
});
