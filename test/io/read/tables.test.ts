import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { folder, run } from "../../support/command.js";
import { lacksPyarrow, piped, pyarrow, values } from "../../support/files.js";
import { ARROW, serve } from "../../support/server.js";

describe.skipIf(lacksPyarrow())("beside pyarrow", () => {
  let root = "";
  const path = (name) => join(root, name);
  beforeAll(() => {
    root = mkdtempSync(join(tmpdir(), "rollscore-test-"));
    pyarrow("write", root);
  });
  afterAll(() => rmSync(root, { recursive: true, force: true }));

  test.each(["typed.feather", "typed.parquet"])("%s keeps every value", async (name) => {
    const [first, second] = await values(path(name));
    const { __proto__: awkward, ...rest } = first;
    expect(rest).toEqual({
      ...{ big: 2n ** 62n + 1n, low: -(2n ** 63n), unsigned: 2n ** 64n - 1n, small: -3, single: 0.1, nan: Number.NaN },
      ...{
        flag: true,
        money: "-12345678901234567890.05",
        at: Date.UTC(2024, 0, 2, 3, 4, 5, 6),
        day: Date.UTC(2024, 0, 2),
      },
      ...{ text: "\ufeffé🙂\ufffd", view: "longer than twelve bytes", bytes: "abc", nothing: null },
      ...{ lists: [[1, null], [], null], map: { k: 1, j: null } },
    });
    expect([awkward, Object.getPrototypeOf(first)]).toEqual([{ a: null }, Object.prototype]);
    expect(Object.values(second)).toEqual(Array(17).fill(null));
  });

  test.each(["json.feather", "json.parquet", "json-plain.parquet"])("%s gives the values of its JSON", async (name) => {
    expect(await values(path(name))).toEqual(
      ["Paris", 42, { k: [2n ** 53n + 1n] }, [1, [2]], null].map((value) => ({
        value,
        list: [value],
        reward_model: { ground_truth: value },
        completion: "#### 42",
      })),
    );
  });

  test("a request's JSON columns are read too", async () => {
    const server = await serve("--reward", "gsm8k");
    const { body } = await server.post("/v1/score", readFileSync(path("json.feather")), ARROW);
    expect(body.results.map(({ reward }) => reward)).toEqual([null, 1, null, null, null]);
  });

  test("nested rows are the same under every codec, page size and dictionary, and from a pipe", async () => {
    const expected = JSON.stringify(JSON.parse(readFileSync(path("chats.json"), "utf8")));
    const names = readdirSync(root).filter((name) => name.startsWith("chats-"));
    expect(names).toHaveLength(11);
    for (const name of names) expect(JSON.stringify(await values(path(name))) === expected, name).toBe(true);
    const zipped = gzipSync(readFileSync(path("chats-snappy.parquet")));
    expect(JSON.stringify(await values(piped(zipped))) === expected).toBe(true);
  });

  test("Parquet that is cut short or has lost its middle is an error", async () => {
    const bytes = readFileSync(path("chats-zstd.parquet"));
    await expect(values(piped(bytes.subarray(0, -1)))).rejects.toThrow("cannot read in: not valid Parquet: it is cut");
    await expect(values(piped(Buffer.from(bytes).fill(0, 9000, 12_000)))).rejects.toThrow("not valid Parquet");
  });

  test("a row group may be larger than the limit, but a page or a record batch may not", async () => {
    const limit = { maxBlockBytes: 2 ** 20 };
    expect(await values(path("one-group.parquet"), limit)).toHaveLength(8000);
    for (const name of ["bomb.parquet", "bomb.feather"]) {
      await expect(values(path(name), limit)).rejects.toThrow("input.max_block_bytes is 1048576");
    }
  });

  test("the server takes compressed Arrow, and measures it as it is once decompressed", async () => {
    const { post } = await serve("--reward", "gsm8k", "--set", "server.max_body_bytes=1MiB");
    const { body } = await post("/v1/rollouts", readFileSync(path("chats-deltas.arrows")), ARROW);
    expect([body.accepted, body.rejected.length, body.rejected[1].line]).toEqual([2969, 31, 98]);
    const refused = await post("/v1/score", readFileSync(path("bomb.feather")), ARROW);
    expect(refused).toMatchObject({ status: 413, body: { error: expect.stringContaining("server.max_body_bytes") } });
  });

  test("pyarrow reads back what -o writes, and so does rollscore", async () => {
    const out = folder();
    const args = ["score", "examples/rollouts.jsonl", "--config", "examples/rollscore.yaml", "--keep", "all"];
    const paths = ["rows.parquet", "rows.arrow", "rows.arrows"].map((name) => out(name));
    const [{ rows }] = await Promise.all([run(args), ...paths.map((file) => run([...args, "-o", file]))]);
    expect(rows).toHaveLength(24);
    for (const table of JSON.parse(pyarrow("read", ...paths).toString())) {
      expect(table.types).toEqual({
        ...{ id: "string", group: "string", task: "string", step: "int64", run: "string", reward: "double" },
        ...{ advantage: "double", correct: "bool", group_size: "int64", closed_by: "string", flat: "bool" },
        ...{ late: "bool", scores: "string", kept: "string", cursor: "string" },
        ...{ trajectory: "string", turn: "int64", last: "bool" },
      });
      const unpacked = table.rows.map((row) => ({ ...row, scores: JSON.parse(row.scores), ...JSON.parse(row.kept) }));
      expect(unpacked).toMatchObject(rows);
    }
    for (const file of paths) expect(await values(file)).toEqual(rows);
  });
});
