import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { pageOf } from "../../dist/report/html.js";
import { launchChromium } from "../support/browser.js";
import { folder, run } from "../support/command.js";
import { lacks, toLines } from "../support/data.js";
import { groupRows, reportOn, times } from "../support/report.js";

const markup = (name) =>
  `<b id=x>${name}</b></script><!--<script>window.ran=1</script><img src=x onerror="window.ran=1">$&`;

describe.skipIf(lacks("chromium"))("in Chromium", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  }, 60_000);
  afterAll(() => browser?.close());

  async function open(file, options = {}) {
    const page = await browser.newPage(options);
    onTestFinished(() => page.close());
    const [requests, errors] = [[], []];
    page.on("request", (request) => requests.push(request.url()));
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => errors.push(message.text()));
    await page.goto(pathToFileURL(file).href);
    return { page, requests, errors };
  }

  const saved = (report) => {
    const path = folder();
    writeFileSync(path("page.html"), pageOf(report));
    return path("page.html");
  };

  test("markup anywhere in a run stays text, even without the page's policy, and nothing is fetched", async () => {
    const dump = times(8, (at) => [
      {
        id: markup(`id${at}`),
        group: markup("group"),
        task: markup(`task${at >> 2}`),
        step: at >> 1,
        prompt: markup("prompt"),
        reference: markup("reference"),
        completion: `${markup("completion")} \\boxed{${markup(at % 2 ? "reference" : "answer")}}`,
        "<i>old": 0,
      },
    ]);
    const config = { rubrics: { default: { [markup("term")]: "match", other: "think-format" } } };
    const name = "<img src=x onerror=ran=1>.jsonl";
    const path = folder({ [name]: toLines(dump), "config.json": JSON.stringify(config) });
    const args = ["--config", path("config.json"), "--against", "<i>old", "--workers", "1", "-o", path("page.html")];
    expect((await run(["report", path(name), ...args])).status).toBe(0);

    const { page, requests, errors } = await open(path("page.html"), { bypassCSP: true });
    expect(await page.locator("h1").textContent()).toBe(path(name));
    expect(await page.locator(".terms td").first().textContent()).toBe(markup("term").slice(0, 101));
    await page.locator("#findings a").first().click();
    expect(await page.locator(".chosen .completion").textContent()).toBe(dump[1].completion);
    expect(await page.locator(".chosen .answer").textContent()).toBe(markup("reference"));
    expect(await page.locator("dialog .prompt").textContent()).toBe(markup("prompt"));
    await page.keyboard.press("Escape");

    // Every link of every task, in one go.
    const intruders = await page.evaluate(() => {
      const chooser = document.querySelector("select");
      let [opened, found] = [0, 0];
      for (let task = 0; task < chooser.length; task++) {
        chooser.selectedIndex = task;
        chooser.dispatchEvent(new Event("change"));
        for (const link of document.querySelectorAll("main a")) {
          link.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
          const dialog = document.querySelector("dialog");
          if (!dialog.open) throw new Error(`${link.textContent} leads nowhere`);
          found += document.querySelectorAll("b, i, img").length + document.scripts.length - 2;
          opened++;
          dialog.close();
        }
      }
      return { opened: opened > 100, found, ran: "ran" in window };
    });
    expect(intruders).toEqual({ opened: true, found: 0, ran: false });
    expect(errors).toEqual([]);
    expect(requests).toEqual([pathToFileURL(path("page.html")).href]);
  });

  test("the page's policy lets its own script run, and refuses any other and any request", async () => {
    const { page, errors } = await open(saved(reportOn(groupRows("a", [1, 0]))));
    expect(await page.locator("svg").count()).toBeGreaterThan(0);
    expect(errors).toEqual([]);
    const refused = await page.evaluate(async () => {
      const directives = [];
      const all = new Promise((done) =>
        document.addEventListener("securitypolicyviolation", ({ effectiveDirective }) => {
          if (directives.push(effectiveDirective) === 3) done(directives.sort());
        }),
      );
      document.body.append(Object.assign(document.createElement("script"), { textContent: "window.ran = 1" }));
      new Image().src = "data:,";
      fetch("data:,").catch(() => {});
      return all;
    });
    expect(refused).toEqual(["connect-src", "img-src", "script-src-elem"]);
  });

  test("a bar leads to its own rollouts, a task to its own figures, and a gap says what it needs", async () => {
    const rows = [...groupRows("a", [1, 0, 0], { task: "first" }), ...groupRows("b", [0.25, 0.25], { task: "second" })];
    const { page, errors } = await open(saved(reportOn(rows)));
    await page.locator(".column a", { hasText: "reward 1: 1 rollout" }).first().click();
    expect(await page.locator(".rollout header").allInnerTexts()).toEqual(["right\na-0", "wrong\na-1", "wrong\na-2"]);
    await page.getByRole("button", { name: "Close" }).click();

    expect(await page.locator(".card", { hasText: "Identical completions" }).innerText()).toMatch(/^\D*--keep all\D*$/);
    await page.getByRole("button", { name: "second" }).click();
    expect(await page.locator("#findings li").first().innerText()).toContain("100% of groups give no signal");
    expect(errors).toEqual([]);
  });

  test("a run with nothing scored, and one without groups, are drawn without a made-up number", async () => {
    const ungrouped = groupRows("a", [1, 0], { step: 1, advantage: undefined, group_size: undefined });
    for (const rows of [groupRows("a", [null, null], { step: 1 }), ungrouped]) {
      const { page, errors } = await open(saved(reportOn(rows)));
      expect(await page.locator("main").textContent()).not.toMatch(/NaN|undefined|null|Infinity/);
      expect(errors).toEqual([]);
    }
  });
});

test("the page carries the plotting library's licence, and the command's bundle does not carry the library", () => {
  expect(pageOf(reportOn(groupRows("a", [1])))).toContain(
    readFileSync("node_modules/@observablehq/plot/LICENSE", "utf8").trim(),
  );
  expect(readFileSync("dist/bundles/command.js", "utf8")).not.toContain("@observablehq");
});
