// docs/options.md, from the schemas that check the options.
import * as z from "zod";
import { estimators } from "../src/advantages/registry.js";
import { configSchema, termSchema } from "../src/config/schema.js";
import { builtIns } from "../src/rewards/registry.js";
import { listReward } from "../src/workers/loading/listing.js";

export const OPTIONS_PAGE = "docs/options.md";

const OPENING = `# Options

This page lists every configuration key, and every option of the built-in rewards, with its default. Look one up here, and
then set it in a [configuration file](configuration.md) or on the command line:

\`\`\`sh
rollscore score examples/rollouts.jsonl --reward gsm8k --option method=strict --set scoring.timeout=2s
\`\`\`

\`npm run docs\` writes this page from the schemas that check the options, so change those and not the page.`;

export function optionsPage(): string {
  const sections = Object.entries(configSchema.shape).map(([key, schema]) =>
    schema instanceof z.ZodPrefault
      ? rows(schema.unwrap() as z.ZodObject, `${key}.`)
      : rows(z.object({ [key]: schema })),
  );
  const ofEstimators = [...estimators].flatMap(([name, { options }]) =>
    rows(options).length > 0 ? [`### ${name}`, table(rows(options))] : [],
  );
  const ofRewards = builtIns.flatMap(({ name, description = "", options }) => [
    `### ${name}`,
    escaped(description),
    ...(rows(options).length > 0 ? [table(rows(options))] : []),
  ]);
  return `${[
    OPENING,
    "## Configuration keys",
    table(sections.flat()),
    "## The keys of a term",
    "A term is one reward function of a [rubric](rewards.md#rubrics). Its keys are under `rubrics.TASK.TERM`.",
    table(rows(termSchema)),
    "## Estimators",
    "These go under `advantage`. [Advantages](advantages.md) has the formulas.",
    ...ofEstimators,
    "## Rewards",
    "These go under a term's `options`, or after `--option`.",
    ...ofRewards,
  ].join("\n\n")}\n`;
}

function rows(options: z.ZodObject, prefix = ""): string[] {
  return listReward({ name: "", options }).options.map(({ name, type, required, default: usual, description }) => {
    const isSize = name.endsWith("bytes") && typeof usual === "number";
    const shown = isSize
      ? `${usual / 2 ** 20}MiB`
      : typeof usual === "string"
        ? usual
        : JSON.stringify(usual ?? []).replaceAll(",", ", ");
    const value =
      required && name !== "rubrics"
        ? "required"
        : ["[]", "{}", ""].includes(shown)
          ? ""
          : `\`${shown.replaceAll("|", "\\|")}\``;
    const choices = type.includes(" | ") ? ` It is \`${type.split(" | ").join("` or `")}\`.` : "";
    return `| \`${prefix}${name}\` | ${value} | ${escaped(description)}${choices} |`;
  });
}

function table(lines: string[]): string {
  return ["| name | default | meaning |", "| --- | --- | --- |", ...lines].join("\n");
}

function escaped(text: string): string {
  return text.replace(/[\\|<*]/g, "\\$&");
}
