import { expect, test } from "vitest";
import { folder } from "../support/command.js";
import { lacks } from "../support/data.js";
import { serve } from "../support/server.js";

const RAW = "application/vnd.rollscore.raw-texts";
const raw = (field, text) => `@${field} ${Buffer.byteLength(text)}\n${text}`;

test.skipIf(lacks("python3"))(
  "raw texts reach threads and Python as JSON would bring them, in bodies of any size",
  async () => {
    const source = "def score(completions, weight, **_):\n    return [float(type(w) is float) for w in weight]";
    const rubric = { right: "gsm8k", float: `${folder({ "r.py": source })("r.py")}` };
    const { post } = await serve("--keep", "all", "--set", `rubrics=${JSON.stringify({ default: rubric })}`);
    const textOf = (at) => `${'"é😀\\\n@prompt 3\n{}\n'.repeat(at)}#### ${at}`;
    const recordOf = (at) => {
      const given = at % 2 ? "null" : '[{"role":"assistant","content":null}]';
      return `${raw("prompt", "")}${raw("completion", textOf(at))}{"completion":${given},"reference":${at},"weight":2.0}\n`;
    };
    // Several at once, so that they share and reuse memory.
    await Promise.all(
      [3, 200, 300, 250, 200].map(async (count) => {
        const places = Array.from({ length: count }, (_, at) => at);
        const { results } = (await post("/v1/score", places.map(recordOf).join(""), RAW)).body;
        expect(
          results.map(({ reward, prompt, completion }) => [reward, prompt, completion[0].content ?? completion]),
        ).toEqual(places.map((at) => [2, "", textOf(at)]));
      }),
    );

    for (const body of ["@completion 99\nshort{}", "@completion\n{}", "@completion 1", `${raw("completion", "a")}[]`]) {
      expect((await post("/v1/score", body, RAW)).status, body).toBe(400);
    }
    expect((await post("/v1/rollouts", recordOf(1), RAW)).status).toBe(415);
  },
);
