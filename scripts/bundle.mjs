// Replaces the command's and the workers' entry points in dist with bundles. Loading RxJS and Zod file by file takes
// longer than scoring most files, and every thread pays for it. The library stays as tsc wrote it, so that it shares
// its user's RxJS.
import { readFileSync, rmSync } from "node:fs";
import { build } from "esbuild";

const BUNDLED = ["rxjs", "zod", "comlink", "lru-cache", "fastest-levenshtein"];
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

/**
 * Importing a module of Node's loads all that it would otherwise load on first use. Requiring it does not.
 * @type {import("esbuild").Plugin}
 */
const requireBuiltIns = {
  name: "require-built-ins",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:/ }, ({ path, namespace }) =>
      namespace === "required" ? { path, external: true } : { path, namespace: "required" },
    );
    onLoad({ filter: /./, namespace: "required" }, ({ path }) => ({
      contents: `module.exports = require("${path}");`,
    }));
  },
};

rmSync("dist/chunks", { recursive: true, force: true });
await build({
  entryPoints: ["src/cli/main.ts", "src/workers/worker.ts", "src/hosts/node-host.ts"],
  outdir: "dist",
  // As deep as the entry points, so that paths from `import.meta.url` mean the same everywhere.
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "neutral",
  mainFields: ["module", "main"],
  conditions: ["es2015"],
  target: "node20",
  external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
  plugins: [requireBuiltIns],
  banner: {
    js: `import { createRequire as requireFor } from "node:module"; const require = requireFor(import.meta.url);`,
  },
  logLevel: "warning",
});
