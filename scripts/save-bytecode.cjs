// Preloaded into one run of the command, and so into its worker. Each saves the bytecode of the functions that it called.
const v8 = require("node:v8");
const { isMainThread } = require("node:worker_threads");
const runner = require("../dist/bundles/run.cjs");

// V8 refuses bytecode that was saved under other flags than a run starts with.
v8.setFlagsFromString = () => {};

const { runBundle } = runner;
runner.runBundle = (/** @type {string} */ name) => {
  const { exports, saveBytecode } = runBundle(name);
  if (isMainThread) process.on("exit", saveBytecode);
  // A worker is stopped without an exit event.
  return { exports: { ...exports, score: (/** @type {unknown} */ task) => exports.score(task).finally(saveBytecode) } };
};
