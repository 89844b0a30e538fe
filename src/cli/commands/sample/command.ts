import { Command, Option } from "commander";
import { jsonOrText } from "../../../util/json.js";
import { repeatable } from "../../flags.js";
import { run, withRunFlags } from "../../run.js";
import type { SampleFlags } from "./flags.js";

const EXAMPLE = "rollscore sample prompts.jsonl --base-url http://127.0.0.1:8000/v1 --model my-model --group-size 8";

export function sampleCommand(): Command {
  const command = new Command("sample")
    .description("stream completions from an OpenAI-compatible server, and score each as it ends")
    .argument("<prompts>", "a file of prompts, or - for standard input")
    .requiredOption("--base-url <url>", "the server, such as http://127.0.0.1:8000/v1")
    .requiredOption("--model <name>", "the model, as the server names it")
    .option("--api-key <key>", "sent as a bearer token (default: OPENAI_API_KEY, for OpenAI or OPENAI_BASE_URL)")
    .addOption(
      new Option("--endpoint <kind>", "completions sends text without a chat template")
        .choices(["chat", "completions"])
        .default("chat"),
    )
    .option("--system <text>", "a system message, for prompts that have none")
    .option("--temperature <t>", "sampling temperature (default: the server's)", jsonOrText)
    .option("--top-p <p>", "nucleus sampling (default: the server's)", jsonOrText)
    .option("--max-tokens <n>", "the longest completion (default: the server's for chat, else what fits)", jsonOrText)
    .option("--seed <n>", "gives each rollout a seed of its own, counting from this one", jsonOrText)
    .option("--extra-body <dotted.key=value>", "another key of the request, as JSON or else text", repeatable)
    .option("--concurrency <n>", "requests at once", jsonOrText, 32)
    .option("--max-choices <n>", "completions in one request (default: as many as the server allows)", jsonOrText)
    .option("--retries <n>", "further tries after a failed request", jsonOrText, 5)
    .option("--idle-timeout <time>", "give up on a request that is silent for this long", "10m");
  return withRunFlags(command)
    .addHelpText("after", `\nExample:\n  ${EXAMPLE}`)
    .action(async (prompts: string, flags: SampleFlags) => {
      // Loaded here, so that other commands do not pay for the HTTP client.
      process.exitCode = await run(flags, async (log) => (await import("./plan.js")).samplePlan(prompts, flags, log));
    });
}
