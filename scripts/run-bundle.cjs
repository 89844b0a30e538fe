// Runs a bundle from the bytecode that the build saved beside it. That saves a third of a short run's CPU time.
const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { Script } = require("node:vm");

/** @param {string} name */
function runBundle(name) {
  const filename = join(__dirname, `${name}.js`);
  // Bytecode is good only for the V8 that made it. Any other compiles the source.
  const bytecode = join(__dirname, `${name}-${process.versions.v8}-${process.arch}.bytecode`);
  const cachedData = existsSync(bytecode) ? readFileSync(bytecode) : undefined;
  const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData });
  const bundle = { exports: {} };
  script.runInThisContext()(bundle, require, importModule, pathToFileURL(filename).href);
  return { exports: bundle.exports, saveBytecode: () => writeFileSync(bytecode, script.createCachedData()) };
}

/**
 * A script that comes from bytecode cannot import by itself. Node's own modules load faster when they are required.
 * @param {string} specifier
 */
async function importModule(specifier) {
  return specifier.startsWith("node:") ? require(specifier) : import(specifier);
}

module.exports = { runBundle };
