import { expect, test } from "vitest";
import { settingsFrom } from "../../src/cli/flags.js";
import { configHashOf } from "../../src/config/hash.js";
import { resolveSettings } from "../../src/config/settings.js";
import { storageHash } from "../../src/storage/journal/manifest.js";
import { folder } from "../support/command.js";

test("YAML, TOML and JSON say the same, with paths from the file", async () => {
  const path = folder({
    "c.yaml":
      "\ufeffrubrics:\r\n  t: match\r\n  default:\r\n    mine: { use: ./r.ts:f, timeout: 2s }\r\nadvantage: rloo\r\n",
    "c.toml": 'advantage = "rloo"\n[rubrics]\nt = "match"\n[rubrics.default.mine]\nuse = "./r.ts:f"\ntimeout = 2\n',
    "c.json":
      '{"rubrics":{"t":{"use":"match"},"default":{"mine":{"use":"r.ts:f","timeout":"2000ms"}}},"advantage":{"estimator":"rloo"}}',
  });
  const [yaml, ...others] = await Promise.all(
    ["c.yaml", "c.toml", "c.json"].map((name) => settingsFrom({ config: path(name) })),
  );
  expect(others).toEqual([yaml, yaml]);
  expect(yaml.plan.rubrics).toMatchObject([
    { task: "t", terms: [{ name: "match", timeoutMs: 10_000 }] },
    { task: "default", terms: [{ name: "mine", use: path("r.ts:f"), timeoutMs: 2000 }] },
  ]);
});

test("--set wins over flags, which win over the file", async () => {
  const config = folder({ "c.yaml": "rubrics: { default: match }\ngroup: { size: 2, timeout: 1m }\nadvantage: passk" })(
    "c.yaml",
  );
  const set = ["group.size=4", "rubrics.default.match.weight=3", "advantage.std=population"];
  const settings = await settingsFrom({ config, set }, [
    ["group.size", 3],
    ["advantage.estimator", "grpo"],
  ]);
  expect(settings).toMatchObject({ group: { size: 4, timeout: 60_000 }, estimatorOptions: { std: "population" } });
  expect(settings.plan.rubrics[0].terms).toMatchObject([{ use: "match", weight: 3 }]);
});

test("the hash follows what changes results, and nothing else", () => {
  const hash = (config) => configHashOf(resolveSettings(config), {});
  expect(hash({ scoring: { workers: 7 }, advantage: "grpo" })).toBe(hash({}));
  const judged = (options) => hash({ rubrics: { default: { use: "judge", options } } });
  expect(judged({ api_key: "old" })).toBe(judged({ api_key: "new" }));
  expect(judged({ max_concurrent: 1, retries: 9 })).toBe(judged({}));
  const term = (more) => hash({ rubrics: { default: { use: "math", ...more } } });
  expect(term({ isolate: "process", concurrency: 3, timeout: "1m", options: { cache_size: 0 } })).toBe(hash({}));
  expect(term({ correct_at: 0.5 })).not.toBe(hash({}));
  expect(hash({ transcript: { opened_by_prompt: true } })).not.toBe(hash({}));
  expect(judged({ model: "old" })).not.toBe(judged({ model: "new" }));
  expect(hash({ advantage: { epsilon: 0 } })).not.toBe(hash({}));
});

test.each([
  [{ grup: {} }, 'unknown key "grup"; did you mean "group"?'],
  [{ rubrics: { t: { a: { use: "match", wieght: 1 } } } }, 'rubrics.t.a: unknown key "wieght"; did you mean "weight"?'],
  [{ rubrics: { t: { a: { weight: 1 } } } }, "rubrics.t.a.use: is required"],
  [{ advantage: "gpro" }, 'did you mean "grpo"?'],
  [{ advantage: { estimator: "rloo", epsilon: 1 } }, 'unknown rloo option "epsilon"'],
  [{ group: { size: 0 } }, "group.size"],
  [{ scoring: { timeout: "soon" } }, "scoring.timeout: expected a time"],
  [{ input: { map: { refrence: "a" } } }, 'did you mean "reference"?'],
  [{ advantage: "none", output: { emit: "groups" } }, "forms no groups"],
])("%j is refused", (config, message) => {
  expect(() => resolveSettings(config)).toThrow(message);
});

test("what is stored depends on the content of a folder of references, and not on its path", () => {
  const hash = (text) => storageHash("", resolveSettings({ input: { references: folder({ "r.jsonl": text })() } }));
  expect(hash('{"id":1,"reference":2}')).toBe(hash('{"id":1,"reference":2}'));
  expect(hash('{"id":1,"reference":2}')).not.toBe(hash('{"id":1,"reference":3}'));
});
