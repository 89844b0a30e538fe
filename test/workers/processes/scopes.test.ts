import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { byId, folder, run } from "../../support/command.js";
import { serve } from "../../support/server.js";

const PLUGINS = {
  "group.ts": `import { appendFileSync } from "node:fs";
import { defineReward, z } from "rollscore";
defineReward({ name: "shortest", scope: "group", score: (texts) => texts.map((text) => text.length === Math.min(...texts.map((t) => t.length))) });
defineReward({ name: "seat", scope: "group", score: async (texts) => texts.map((_, seat) => seat) });
export class Scaled {
  static scope = "batch";
  static options = z.object({ by: z.number().default(1) });
  constructor(private options: { by: number }) {}
  score(texts: string[]) { return texts.map((text) => text.length * this.options.by); }
}
export const isLong = async (text: string) => text.length > 2;
export function noted(text: string, _r, _o, { calls }) { appendFileSync(calls, text + " "); return 10; }`,
  "size.js": "export default (text) => text.length;",
};

// One folder for all the tests, since compiled TypeScript is cached by its path.
const plugins = mkdtempSync(join(tmpdir(), "rollscore-test-"));
for (const [name, source] of Object.entries(PLUGINS)) writeFileSync(join(plugins, name), source);
afterAll(() => rmSync(plugins, { recursive: true }));

function configured(terms) {
  const path = folder({ "c.json": JSON.stringify({ plugins: [plugins], rubrics: { default: terms } }) });
  return ["--config", path("c.json")];
}
const group = (name, ...texts) => texts.map((completion) => ({ id: `${name}/${completion}`, group: name, completion }));
const rewards = (rows) => Object.fromEntries(rows.map(({ id, reward }) => [id, reward]));

test("a folder's functions and classes are found by name, and a class has checked options and a scope", async () => {
  const flags = configured({ scaled: { use: "Scaled", options: { by: 100 } }, size: "size" });
  const { rows } = await run(["score", ...flags], group("g", "a", "bb", "ccc"));
  // A batch's members are together by chance, so its size is not checked. Only a list has `map`.
  expect(rows.map(({ reward }) => reward)).toEqual([101, 202, 303]);
  expect((await run(["score", ...configured({ use: "Scaled", options: { bye: 1 } })])).err).toContain(
    'did you mean "by"',
  );
  expect((await run(["rewards", ...flags])).out).toMatch(/shortest.*Scaled: .*by \(number, default 1\)/s);
});

test("a group's term sees its members in input order, and groups from a file keep theirs", async () => {
  const groups = Array.from({ length: 300 }, (_, i) => group(`g${i}`, "bb", "a", "ccc"));
  const interleaved = [0, 1, 2].flatMap((seat) => groups.map((members) => members[seat]));
  const path = folder({ "in.jsonl": interleaved.map((record) => JSON.stringify(record)).join("\n") })("in.jsonl");
  const flags = configured({ seat: "seat", shortest: { use: "shortest", weight: 10 } });
  const { rows, err } = await run(["score", path, "--group-size", "3", ...flags]);
  expect(rows.map(({ id, reward }) => [id, reward])).toEqual(groups.flat().map(({ id }, i) => [id, [0, 11, 2][i % 3]]));
  expect(rows[1].advantage).toBeGreaterThan(1);
  expect(err).toMatch(/default +900 +4\.333/);
});

test("conditions hold across threads, processes and groups, and a plug-in is called only if they are met", async () => {
  const calls = folder()("calls");
  const flags = configured({
    long: "isLong",
    shortestLong: { use: "shortest", requires: "long", weight: 100 },
    bonus: { use: "noted", options: { calls }, requires: "shortestLong" },
    exact: { use: "exact-match", unless: "long", weight: 1000 },
    otherwise: { use: "field", options: { path: "n" }, unless: "exact" },
  });
  const input = [...group("g", "a", "b", "ccc", "dddd"), { id: "gone", group: "g", finish_reason: "abort" }];
  const { rows } = await run(
    ["score", ...flags],
    input.map((record, i) => ({ ...record, reference: ["a", "a", "ccc"][i], n: 0.5 })),
  );
  expect(rewards(rows)).toEqual({ "g/a": 1000, "g/b": 0.5, "g/ccc": 111.5, "g/dddd": 1.5, gone: null });
  expect(byId(rows)["g/ccc"].scores.exact).toEqual({ status: "skipped", explanation: "long is correct" });
  expect(readFileSync(calls, "utf8")).toBe("ccc ");
});

test("without its group, a group's term fails instead of scoring a group of one", async () => {
  const flags = configured({ shortest: "shortest", long: "isLong" });
  expect((await run(["score", ...flags, "--advantage", "none"])).status).toBe(2);
  const { post, upload, untilGroups } = await serve(...flags, "--group-size", "2");
  const rollouts = group("g", "a", "ccc");
  const expected = { "g/a": 1, "g/ccc": 1 };
  expect(rewards((await post("/v1/score", { rollouts, advantages: true })).body.results)).toEqual(expected);
  await upload(rollouts);
  expect(rewards((await untilGroups(1))[0].rollouts)).toEqual(expected);
  expect((await post("/v1/score", { rollouts: [{ completion: "ccc" }] })).body.results[0].scores).toMatchObject({
    shortest: { code: "unavailable" },
    long: { value: 1 },
  });
});

test("a server's one-rollout requests wait for an async reward together", async () => {
  const source =
    "const begun = []; export default async () => { begun.push(0); while (begun.length < 100) await new Promise((r) => setTimeout(r, 10)); return 1; };";
  const { post } = await serve("--reward", folder({ "r.mjs": source })("r.mjs"));
  const replies = await Promise.all(Array.from({ length: 100 }, () => post("/slime", { response: "x" })));
  expect(replies.map(({ body }) => body)).toEqual(Array(100).fill(1));
});
