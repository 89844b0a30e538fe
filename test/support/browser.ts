import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** The `chromium` on the path. */
export function launchChromium() {
  const paths = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = paths.find((path) => existsSync(path));
  if (executablePath === undefined) throw new Error("chromium is not on the path");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
