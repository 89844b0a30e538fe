// Readies a fresh clone. Plain JavaScript, because it runs before anything is installed.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

/** @type {(path: string) => number} */
const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

const installed = modified("node_modules/.package-lock.json") >= modified("package-lock.json");
// Installing also builds, through the `prepare` script.
execSync(installed ? "npm run --silent build" : "npm ci --include=dev --no-audit --no-fund", { stdio: "inherit" });
