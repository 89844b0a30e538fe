// Replaces the command's and the workers' entry points in dist with bundles. Loading RxJS and Zod file by file takes
// longer than scoring most files, and every thread pays for it. The library stays as tsc wrote it, so that it shares
// its user's RxJS.
import { readFileSync } from "node:fs";
import { build } from "esbuild";
import { bundlePage } from "./bundle-page.mjs";

const BUNDLED = ["rxjs", "zod", "comlink", "lru-cache", "fastest-levenshtein"];
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

const external = Object.keys(dependencies).filter((name) => !BUNDLED.includes(name));

/**
 * A bundle's import statements all run at once, even those of modules that are loaded on demand, and importing a module
 * of Node's loads all that it would otherwise load on first use. Requiring does neither.
 * @type {import("esbuild").Plugin}
 */
const requireExternals = {
  name: "require-externals",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: new RegExp(`^(node:.*|(${external.join("|")})(/.*)?)$`) }, ({ path, namespace, kind }) =>
      namespace === "required" || kind === "dynamic-import"
        ? { path, external: true }
        : { path, namespace: "required" },
    );
    onLoad({ filter: /./, namespace: "required" }, ({ path }) => ({
      contents: `module.exports = require("${path}");`,
    }));
  },
};

await build({
  entryPoints: ["src/cli/main.ts", "src/workers/worker.ts", "src/hosts/node-host.ts"],
  outdir: "dist",
  bundle: true,
  format: "esm",
  platform: "neutral",
  mainFields: ["module", "main"],
  conditions: ["es2015"],
  target: "node20",
  plugins: [requireExternals],
  banner: {
    js: `import { createRequire as requireFor } from "node:module"; const require = requireFor(import.meta.url);`,
  },
  logLevel: "warning",
});

await bundlePage();
