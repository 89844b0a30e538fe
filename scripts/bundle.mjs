// Replaces the command's and the workers' entry points in dist with bundles. Loading RxJS and Zod file by file takes
// longer than scoring most files, and every thread pays for it. The library stays as tsc wrote it, so that it shares
// its user's RxJS.
import { readFileSync, rmSync } from "node:fs";
import { build } from "esbuild";

const BUNDLED = ["rxjs", "zod", "comlink", "lru-cache", "fastest-levenshtein"];
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

rmSync("dist/chunks", { recursive: true, force: true });
await build({
  entryPoints: ["src/cli/main.ts", "src/workers/worker.ts"],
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
  external: ["node:*", ...Object.keys(dependencies).filter((name) => !BUNDLED.includes(name))],
  logLevel: "warning",
});
