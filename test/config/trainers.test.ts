// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Hydra's references look like that.
import { expect, test } from "vitest";
import { Source } from "../../src/config/trainers/source.js";
import { folder, run } from "../support/command.js";
import { lacks } from "../support/data.js";

async function printed(name, text, ...flags) {
  const path = folder({ [name]: text, "mine.py": '@register_reward("boxed_math")' });
  const { out, err, status } = await run(["score", "--config", path(name), "--print-config", ...flags]);
  return status === 0 ? JSON.parse(out.replaceAll(path(), "HERE")) : err;
}
const sets = (...assignments) => assignments.flatMap((text) => ["--set", text]);

const DAPO = {
  f: { use: "HERE/r.py:f", convention: "verl", options: { strict: true } },
  overlong: { use: "overlong", options: { max_tokens: 100, buffer: 20, penalty: 0.5, clamp: false } },
};

test.each([
  `data: { max_response_length: 100 }
trainer: { logger: [console], path: "\${nowhere}" }
output: /a/trainer's/own
custom_reward_function: { path: r.py, name: f, reward_kwargs: { strict: true } }
reward_model:
  enable: false
  reward_manager: dapo
  reward_kwargs: { max_resp_len: "\${data.max_response_length}", overlong_buffer_cfg: { enable: true, len: 20, penalty_factor: 0.5 } }`,
  `custom_reward_function: { path: null, name: null }
reward:
  num_workers: 8
  custom_reward_function: { path: r.py, name: f, reward_kwargs: { strict: true } }
  reward_manager: { source: register, name: dapo }
  reward_kwargs: { max_resp_len: 100, overlong_buffer_cfg: { enable: true, len: 20, penalty_factor: 0.5 } }`,
  `data: { max_response_length: 100 }
custom_reward_function: { path: r.py, name: f, reward_kwargs: { strict: yes } }
reward_model: { enable: "\${oc.select:a.b,False}", reward_manager: dapo, overlong_buffer: { enable: true, len: 20, penalty_factor: 0.5 } }`,
])("verl's spellings all give one rubric (%#)", async (text) => {
  expect(await printed("verl.yaml", text)).toEqual({ rubrics: { default: DAPO } });
});

test("a printed configuration hides every header of a judge", async () => {
  const text = "rubrics: { default: { j: { use: judge, options: { headers: { X-Auth: hunter22 } } } } }";
  const shown = JSON.stringify(await printed("own.yaml", text));
  expect([shown.includes("X-Auth"), shown.includes("hunter22")]).toEqual([true, false]);
});

test("verl's reward model becomes a term", async () => {
  const text = "reward: { reward_model: { enable: true, model_path: org/rm, rollout: { name: sglang } } }";
  const options = { model: "org/rm", server: "sglang", reasoning_tags: [] };
  expect(await printed("verl.yaml", text)).toEqual({
    rubrics: { default: { "reward-model": { use: "reward-model", options } } },
  });
});

test("--set takes verl's keys as Hydra does, beside ours", async () => {
  const flags = sets(
    "custom_reward_function.path=pkg://my/rewards",
    "+custom_reward_function.reward_kwargs.strict=True",
    "+custom_reward_function.reward_kwargs.api_key=sk-1",
    "reward_model.reward_manager=batch",
    "+reward_model.reward_kwargs.strict=False",
    "+reward_model.reward_kwargs.scale=2",
    "rubrics.default.compute_score.weight=3",
  );
  const options = { strict: true, api_key: "***", scale: 2 };
  expect(await printed("c.yaml", "group: { size: 4 }", ...flags)).toEqual({
    group: { size: 4 },
    python: { path: ["HERE"] },
    rubrics: {
      default: { compute_score: { use: "my.rewards:compute_score", convention: "verl-batch", options, weight: 3 } },
    },
  });
});

test.each([
  ["[model]\n[training]\n", { match: { use: "match" } }],
  ["[reward]\n", { match: { use: "match" } }],
  ['[reward]\ntype = "math"\njudge_model = "x"\ncustom_module = ""', { math: { use: "math" } }],
  ['[reward]\ntype = "custom"\ncustom_module = "a.b"', { score: { use: "a.b:score", convention: "retrain" } }],
])("retrain's %j", async (text, rubric) => {
  expect((await printed("r.toml", `[plugins]\nstrict = true\n${text}`)).rubrics).toEqual({ default: rubric });
});

test("LoongSage's sources inherit their defaults, and the user's own names win over built-ins'", async () => {
  const text = `data_source: { reward: { name: "???", group_rm: false } }
data_sources:
  - reward: { name: gsm8k, tolerance: 1.0e-6 }
  - { name: repos, reward: { name: r2e_gym } }
  - reward: { name: boxed_math, prize: 2 }
  - reward: { name: "" }`;
  const { rubrics } = await printed("l.yaml", text, ...sets("data_sources[2].reward.prize=3"));
  expect(Object.entries(rubrics).map(([task, rubric]) => `${task} ${Object.keys(rubric)}`)).toEqual([
    "0 gsm8k",
    "1 r2e-gym",
    "2 math",
    "3 unscored",
    "repos r2e-gym",
  ]);
  expect(rubrics[0].gsm8k.options).toEqual({});
  const own = await printed(
    "l.yaml",
    'plugins: [mine.py]\ndata_source: { max_response_len_per_trajectory: 9, reward: { name: boxed_math, prize: 2 } }\ndata_sources: ["${data_source}"]',
  );
  expect(own.rubrics).toEqual({ default: { boxed_math: { use: "boxed_math", options: { prize: 2, max_tokens: 9 } } } });
});

test.each([
  ["reward: { type: cutsom }", 'did you mean "custom"'],
  ["reward: {}\ngroup: { size: 2, timout: 3s }", 'did you mean "timeout"'],
  ["reward: { type: custom }", "custom_module"],
  ["data_source: { reward: { name: dapo_math, overlong_penalty_length: 8 } }", "max_response_len_per_trajectory"],
  ["custom_reward_function: { path: r.py }\nreward_model: { reward_manager: embodied }", "unknown reward manager"],
  ["custom_reward_function: { path: r.py }\nreward_model: { enable: true }", "beside a custom function"],
  ['custom_reward_function: { path: "${root}/r.py" }', "${root} has no value"],
  ["reward: { type: math }\nrubrics: { default: math }", "both rubrics and"],
])("%j is refused", async (text, message) => {
  expect(await printed("c.yaml", text)).toContain(message);
});

test.skipIf(lacks("python3"))("dapo's penalty is added, and the printed configuration scores the same", async () => {
  const path = folder({
    "r.py": "def compute_score(data_source, solution_str, ground_truth, extra_info):\n    return 1",
    "c.yaml":
      "custom_reward_function: { path: r.py }\nreward_model: { reward_manager: dapo, reward_kwargs: { max_resp_len: 100, overlong_buffer_cfg: { enable: true, len: 20, penalty_factor: 0.5 } } }",
  });
  const native = folder({ "c.json": (await run(["score", "--config", path("c.yaml"), "--print-config"])).out })(
    "c.json",
  );
  const input = [80, 90, 140, undefined].map((completion_tokens) => ({ group: 1, completion: "x", completion_tokens }));
  for (const config of [path("c.yaml"), native]) {
    expect((await run(["score", "--config", config], input)).rows.map(({ reward }) => reward)).toEqual([
      1,
      0.75,
      -0.5,
      null,
    ]);
  }
});

test.each([
  ["${oc.select:absent,${limit}}", 5],
  ["${oc.select:limit,${name}}", 5],
  ["${oc.select:absent,{}}", {}],
  ["${oc.select:absent,'a b'}", "a b"],
  ["${oc.env:ROLLSCORE_UNSET,${name}}/r.py", "run/r.py"],
  ["${oc.env:ROLLSCORE_UNSET, 1.0}", "1.0"],
  ["${oc.env:ROLLSCORE_UNSET,null}", null],
])("%s is %j, as in Hydra", (value, expected) => {
  expect(new Source({ limit: 5, name: "run", kwargs: { value } }, "").section("kwargs")).toEqual({ value: expected });
});

test.each(["${value}", "a${value}", "${oc.select:absent,{a:1}}"])("%s is refused, and not kept as text", (value) => {
  expect(() => new Source({ value }, "").get("value")).toThrow("has no value in this file");
});
