// Bundles the script and the styles that `rollscore report` puts inside each page.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

export async function bundlePage() {
  const { metafile } = await build({
    entryPoints: ["src/report/browser/page.ts", "src/report/browser/page.css"],
    outdir: "dist/report",
    bundle: true,
    minify: true,
    format: "iife",
    loader: { ".woff2": "dataurl" },
    target: "es2023",
    metafile: true,
    logLevel: "warning",
  });
  const path = "dist/report/page.js";
  const script = `/*!\n${licences(metafile.outputs[path].inputs)}\n*/\n${readFileSync(path, "utf8")}`;
  if (/<\/script|<!--/i.test(script)) throw new Error(`${path} holds text that would break out of a script element`);
  writeFileSync(path, script);
}

/**
 * Every page is a copy of the packages in it, so it carries their licences.
 * @param {import("esbuild").Metafile["outputs"][string]["inputs"]} inputs
 */
function licences(inputs) {
  const used = Object.keys(inputs).filter((file) => inputs[file].bytesInOutput > 0);
  const folders = new Set(used.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const notices = [...folders].sort().map((folder) => {
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    if (file === undefined) throw new Error(`${folder} has no licence file`);
    return `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(join(folder, file), "utf8").trim()}`;
  });
  return notices.join("\n\n---\n\n").replaceAll("*/", "* /");
}
