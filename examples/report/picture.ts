// npm run picture. Makes the README's picture of a report, from the simulated run. It needs chromium on the path.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { launchChromium } from "../../test/support/browser.js";
import { simulatedRun } from "./run.js";

const folder = mkdtempSync(join(tmpdir(), "rollscore-picture-"));
const browser = await launchChromium();
try {
  writeFileSync(join(folder, "simulated-run.jsonl"), simulatedRun());
  const args = [
    "report",
    "simulated-run.jsonl",
    "--config",
    resolve("examples/report/rollscore.yaml"),
    "-o",
    "page.html",
  ];
  execFileSync(process.execPath, [resolve("dist/cli/main.js"), ...args], { cwd: folder, stdio: "pipe" });
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  await page.goto(pathToFileURL(join(folder, "page.html")).href);
  const { y = 0, height = 0 } = (await page.locator("#signal").boundingBox()) ?? {};
  await page.screenshot({
    path: "docs/report.webp",
    quality: 85,
    fullPage: true,
    clip: { x: 0, y: 0, width: 1280, height: y + height + 16 },
  });
} finally {
  await browser.close();
  rmSync(folder, { recursive: true });
}
