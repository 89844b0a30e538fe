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
        for (const link of document.querySelectorAll("main a[*|href*=group]")) {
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
    await page.getByRole("link", { name: "second" }).click();
    expect(await page.locator("#findings li").first().innerText()).toContain("100% of groups give no signal");
    expect(errors).toEqual([]);
  });

  const agentRun = () => {
    const completion = [
      {
        role: "assistant",
        reasoning_content: "A private thought",
        tool_calls: [{ function: { name: "look", arguments: '{"city":"Oslo"}' } }],
      },
      { role: "tool", content: "4 degrees" },
      { role: "assistant", content: "It costs $5 or $6, so $\\frac{1}{2}$." },
    ];
    const rows = times(30, (at) =>
      groupRows(`q${at}`, [{ reward: 0, completion }, 0], {
        task: at % 2 ? "odd" : "even",
        step: at,
        prompt: `Riddle ${at}.`,
      }),
    );
    return saved(reportOn(rows));
  };

  test("a count offers all its ids, and the task and the example survive reload and Back", async () => {
    const { page, errors } = await open(agentRun());
    await page.getByLabel("Task").selectOption("odd");
    await page.locator(".line", { hasText: "Without signal" }).getByRole("link").click();
    await page.getByText("a sample of 15 groups. Show all 15 ids").click();
    const ids = (await page.getByLabel("Ids").inputValue()).split("\n");
    expect(ids).toEqual(times(15, (at) => [`q${2 * at + 1}`]).sort());

    await page.getByRole("button", { name: "Next" }).focus();
    for (const _ of [1, 2]) await page.keyboard.press("Enter");
    const shown = () => page.locator("dialog :is([role=status], .prompt)").allInnerTexts();
    const third = await shown();
    expect(third[0]).toBe("3 of 3");
    await page.reload();
    expect(await shown()).toEqual(third);
    await page.goBack();
    await page.locator("dialog").waitFor({ state: "hidden" });
    expect(await page.getByLabel("Task").inputValue()).toBe("odd");
    expect(errors).toEqual([]);
  });

  test("a search leads to a transcript as turns, which fits a narrow, dark screen", async () => {
    const { page, errors } = await open(agentRun(), { viewport: { width: 390, height: 800 }, colorScheme: "dark" });
    const overflow = (selector) => page.locator(selector).evaluate((box) => box.scrollWidth - box.clientWidth);
    for (const query of ["q17-1", "riddle 17."]) {
      await page.getByRole("searchbox").fill(query);
      expect(await page.locator(".found a").allInnerTexts()).toEqual(["q17, step 17"]);
    }
    expect(await overflow("html")).toBe(0);
    await page.locator(".found a").click();
    const turns = await page.locator(".turn").allInnerTexts();
    expect(turns.slice(0, 2)).toEqual([
      expect.stringMatching(/Reasoning, 17 characters\nlook\ncity\nOslo$/),
      "result\n4 degrees",
    ]);
    expect([turns[2], await page.locator(".turn mfrac").count()]).toEqual([expect.stringContaining("$5 or $6"), 1]);
    await page.getByText("Reasoning, 17").click();
    expect(await page.locator(".reasoning").innerText()).toContain("A private thought");
    expect(await overflow("dialog")).toBe(0);
    expect(
      await page
        .locator(".rollout")
        .first()
        .evaluate((box) => getComputedStyle(box).backgroundColor),
    ).toBe("rgb(29, 34, 43)");
    expect(errors).toEqual([]);
  });

  test("a chart is one tab stop, within which the arrow keys move", async () => {
    const { page } = await open(agentRun());
    const marks = page.locator(".card", { hasText: "Accuracy over steps" }).locator("a");
    await marks.first().focus();
    await page.keyboard.press("ArrowRight");
    await page.keyboard.press("Tab");
    expect(await page.locator(".card:focus-within h3").innerText()).toBe("Groups over steps");
    await page.keyboard.press("Shift+Tab");
    await page.keyboard.press("Enter");
    expect(await page.locator("dialog h2").innerText()).toBe("step 1: accuracy 0%");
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
