// Rubric learning from preference rows to advantages: node examples/rubric-learning/run.mjs [BASE_URL MODEL]
// Without a server of your own, a scripted stand-in plays both the policy and the judge.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { standIn } from "../stand-in.mjs";

/** @type {(path: string) => string} */
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const scripted = process.argv.length > 2 ? undefined : await standIn(0);
const [url = scripted.url, model = "stand-in"] = process.argv.slice(2);
const rollscore = here("../../dist/cli/main.js");

const preferences = ["preferences", here("pairs.jsonl"), "--run-setting", "rupo_pointwise"];
const prompts = spawn(process.execPath, [rollscore, ...preferences], { stdio: ["ignore", "pipe", "inherit"] });

const policy = ["--base-url", url, "--model", model, "--group-size", "4", "--temperature", "1"];
const options = ["run_setting=rupo_pointwise", `judge_base_url=${url}`, `judge_model=${model}`];
const reward = ["--reward", "pointwise", ...options.flatMap((option) => ["--option", option])];
const sample = spawn(process.execPath, [rollscore, "sample", "-", ...policy, ...reward], {
  stdio: [prompts.stdout, "inherit", "inherit"],
});
[process.exitCode] = await once(sample, "exit");
scripted?.server.close();
