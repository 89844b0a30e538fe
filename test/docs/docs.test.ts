// Follows each page from top to bottom, in a folder of its own. A block is one of these, or is listed in not-run.ts:
//   sh                  Each command succeeds.
//   console             Each `$ command` prints what is below it, where … stands for anything.
//   a file              Its first line is a comment with its name. It is saved, and a later block must use it.
//   yaml, toml, json    `rollscore` starts with it as its configuration.
//   promql              It gives the mean of known rewards.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { OPTIONS_PAGE, optionsPage } from "../../scripts/options-page.js";
import { run } from "../support/command.js";
import { lacks } from "../support/data.js";
import { lacksPyarrow } from "../support/files.js";
import { lacksNats } from "../support/nats.js";
import { anchorsOf, commandsIn, PAGES, relativeLinksOf, type Step, shown, stepsOf } from "./markdown.js";
import { NOT_RUN } from "./not-run.js";
import { Reader } from "./reader.js";

/** Outside CI, a page is skipped where a program that it calls is missing. */
const MISSING = Object.entries({
  "jq ": lacks("jq"),
  "curl ": lacks("curl"),
  "nats://": lacksNats,
  "--reward code": lacks("bwrap"),
  "rate(": lacks("promtool"),
  pyarrow: lacksPyarrow(),
}).flatMap(([sign, missing]) => (missing ? [sign] : []));
const canRun = (steps: Step[]): boolean => !steps.some(({ text }) => MISSING.some((sign) => text.includes(sign)));

async function follow(steps: Step[]): Promise<void> {
  const reader = new Reader();
  for (const [at, { language, text, output }] of steps.entries()) {
    const file = /^(?:#|\/\/) ([\w-]+\.\w+)\n/.exec(text)?.[1];
    if (language === "sh") {
      const printed = await reader.run(text);
      if (output !== undefined) expect(printed.trimEnd(), text).toMatch(shown(output));
    } else if (file !== undefined) {
      const later = steps.slice(at + 1).map((step) => step.text);
      expect(later.join("\n"), `nothing uses ${file}`).toContain(file);
      await reader.save(file, text);
    } else if (["yaml", "toml", "json"].includes(language)) {
      await reader.save(`block.${language}`, text);
      // Input is read only once the configuration has been checked and its rewards loaded.
      const printed = await reader.run(`! rollscore score --config block.${language} /dev/null`);
      expect(printed, text).toContain("the input has no rollouts");
    } else if (language === "promql") {
      await reader.save("query.json", meanRewardTest(text));
      await reader.run("promtool test rules query.json");
    } else expect.fail(`This block is neither run nor listed in not-run.ts:\n${text}`);
  }
}

/** Each minute brings the rewards 3 and −1. */
function meanRewardTest(query: string): string {
  const rises = { 'magnitude_total{task="t",sign="positive"}': 3, 'magnitude_total{task="t",sign="negative"}': 1 };
  const input_series = Object.entries({ ...rises, 'count{task="t"}': 2 }).map(([name, rise]) => ({
    series: `rollscore_reward_${name}`,
    values: `0+${rise}x10`,
  }));
  const expr = `round(${query}, 1 / 1024)`;
  const promql_expr_test = [{ expr, eval_time: "10m", exp_samples: [{ labels: '{task="t"}', value: 1 }] }];
  return JSON.stringify({ tests: [{ interval: "1m", input_series, promql_expr_test }] });
}

const stepsOn = (page: string): Step[] => stepsOf(readFileSync(page, "utf8"));

for (const page of PAGES) {
  const listed = Object.keys(NOT_RUN[page] ?? {});
  const steps = stepsOn(page).filter(({ text }) => !listed.some((start) => text.startsWith(start)));
  if (steps.length > 0) test.skipIf(!canRun(steps))(`${page} works as written`, () => follow(steps));
}

test("each command's help has examples that work", async ({ skip }) => {
  const commands = (await run(["--help"])).out.match(/(?<=^ {2})\w+(?= \[options\])/gm) ?? [];
  expect(commands).toContain("score");
  const helps = await Promise.all(commands.map((command) => run([command, "--help"])));
  const steps = helps.flatMap(({ out }, at) => {
    const [, examples = ""] = out.split(/^Examples?:\n/m);
    expect(examples).toContain(`rollscore ${commands[at]}`);
    return commandsIn(examples);
  });
  skip(!canRun(steps));
  await follow(steps);
});

test("each entry of not-run.ts stands for one block or command", () => {
  for (const [page, reasons] of Object.entries(NOT_RUN)) {
    for (const start of Object.keys(reasons)) {
      const meant = stepsOn(page).filter(({ text }) => text.startsWith(start));
      expect(meant, `${page}: ${start}`).toHaveLength(1);
    }
  }
});

test("the page of options is what the schemas give", () => {
  expect(readFileSync(OPTIONS_PAGE, "utf8"), "run npm run docs").toBe(optionsPage());
});

test("every link leads to a file, and to a heading of it", () => {
  const broken = PAGES.flatMap((page) =>
    relativeLinksOf(page).flatMap((link) => {
      const [path, anchor] = link.split("#");
      const target = path ? join(dirname(page), path) : page;
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : [`${page}: ${link}`];
    }),
  );
  expect(broken).toEqual([]);
});
