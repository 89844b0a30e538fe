// Bundles the command, the worker and the Node host. Loading RxJS and Zod file by file takes longer than scoring most
// files, and every thread pays for it. The library stays as tsc wrote it, so that it shares its user's RxJS.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { bundlePage } from "./bundle-page.mjs";

const BUNDLED = ["rxjs", "zod", "comlink", "commander", "lru-cache", "fastest-levenshtein"];
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

/**
 * Writes a bundle, and returns the expression that runs it from another folder of dist.
 * @param {string} name
 * @param {string} entryPoint
 */
async function bundle(name, entryPoint) {
  const { outputFiles } = await build({
    entryPoints: [entryPoint],
    bundle: true,
    write: false,
    format: "cjs",
    platform: "neutral",
    mainFields: ["module", "main"],
    conditions: ["es2015"],
    target: "node20",
    external: ["node:*", ...Object.keys(dependencies).filter((dependency) => !BUNDLED.includes(dependency))],
    define: { "import.meta.url": "bundleUrl" },
    banner: { js: "(function (module, require, importModule, bundleUrl) {" },
    footer: { js: "})" },
    logLevel: "warning",
  });
  writeFileSync(`dist/bundles/${name}.js`, outputFiles[0].text.replaceAll(/\bimport\("/g, 'importModule("'));
  return `require("../bundles/run.cjs").runBundle("${name}").exports`;
}

rmSync("dist/bundles", { recursive: true, force: true });
cpSync("scripts/run-bundle.cjs", "dist/bundles/run.cjs");
// CommonJS, which spares each thread from starting Node's loader of ES modules.
writeFileSync(
  "dist/bundles/worker.cjs",
  `module.exports = ${await bundle("worker", "src/workers/threads/worker.ts")};\n`,
);
writeFileSync("dist/bundles/node-host.cjs", `${await bundle("node-host", "src/workers/processes/node-host.ts")};\n`);
writeFileSync(
  "dist/cli/main.js",
  `#!/usr/bin/env node
import { createRequire } from "node:module";
const require = createRequire(import.meta.url);
${await bundle("command", "src/cli/main.ts")};
`,
);
chmodSync("dist/cli/main.js", 0o755);

const example = ["score", "examples/rollouts.jsonl", "--reward", "math", "--group-size", "4", "--workers", "1"];
execFileSync(process.execPath, ["--require", "./scripts/save-bytecode.cjs", "dist/cli/main.js", ...example], {
  stdio: "pipe",
});

await bundlePage();
