// Keeps a run on the JavaScript and TypeScript that it started with, whatever happens to the files afterwards.
import fs, { readFileSync, realpathSync } from "node:fs";
import Module, { register } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { createJiti } from "jiti";
import type { Sources } from "../../model/plan.js";
import { unlessFails } from "../../util/errors.js";

const SPECIFIER = /\b(?:from|import|require)\s*\(?\s*["'`]([^"'`\n]+)["'`]/g;
const MODULE = /\.(?:[cm]?[jt]sx?|json)$/;

/** The text of the files, and of the user's own modules that they name, however late they would import them. */
export function readScripts(files: readonly string[]): Sources {
  const jiti = createJiti(import.meta.url);
  const sources: Sources = {};
  const add = (file: string): void => {
    const text = file in sources ? undefined : unlessFails(() => readFileSync(file, "utf8"));
    if (text === undefined) return;
    sources[file] = sources[realpathSync(file)] = text;
    for (const [, name = ""] of text.matchAll(SPECIFIER)) {
      const url = name === "rollscore" ? undefined : unlessFails(() => jiti.esmResolve(name, pathToFileURL(file).href));
      if (url?.startsWith("file:") && MODULE.test(url) && !url.includes("/node_modules/")) add(fileURLToPath(url));
    }
  };
  for (const file of files) add(file);
  return sources;
}

/** Node's own loader of ES modules does not read through `fs`, so it is given the texts by a hook. */
const HOOKS = `let sources;
export const initialize = (given) => void (sources = given);
export async function load(url, context, next) {
  const loaded = await next(url, context);
  return loaded.format !== "commonjs" && url in sources ? { ...loaded, source: sources[url] } : loaded;
}`;

/** From now on, this thread finds these texts in these files. */
export function useScripts(sources: Sources): void {
  const read = fs.readFileSync;
  fs.readFileSync = ((path, options) =>
    typeof path === "string" && options === "utf8" && Object.hasOwn(sources, path)
      ? sources[path]
      : read(path, options)) as typeof read;
  // Node reads a CommonJS module that is imported, and not required, by another way.
  const modules = Module.prototype as unknown as { _compile(text: string, file: string, ...rest: unknown[]): unknown };
  const compile = modules._compile;
  modules._compile = function (text, file, ...rest) {
    return compile.call(this, /\.c?js$/.test(file) ? (sources[file] ?? text) : text, file, ...rest);
  };
  const native = Object.entries(sources).filter(([file]) => /\.m?js$/.test(file));
  // The hook costs a thread, so it is there only where a file has changed, or may be imported later.
  if (native.some(([file, text]) => /\bimport\s*\(/.test(text) || unlessFails(() => read(file, "utf8")) !== text)) {
    const data = Object.fromEntries(native.map(([file, text]) => [pathToFileURL(file).href, text]));
    register(`data:text/javascript,${encodeURIComponent(HOOKS)}`, { data });
  }
}
