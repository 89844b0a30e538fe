import { execFileSync, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Readable } from "node:stream";
import { resolveInputs } from "../../src/io/read/inputs.js";
import { plainRecords } from "../../src/io/read/plain-records.js";
import { streamInput } from "../../src/io/read/readers.js";
import { fixture } from "./command.js";

const VENV = resolve("python/.venv/bin/python");
const PYTHON = process.env.PYTHON ?? (existsSync(VENV) ? VENV : "python3");

/** Whether to skip a test for want of pyarrow. In CI it runs anyway, and fails. */
export const lacksPyarrow = () => !process.env.CI && spawnSync(PYTHON, ["-c", "import pyarrow"]).status !== 0;
export const pyarrow = (...args) => execFileSync(PYTHON, [fixture("tables.py"), ...args], { maxBuffer: 2 ** 28 });

/** Bytes as a pipe that delivers `size` of them at a time. */
export function piped(content: string | Uint8Array, size = 2 ** 16) {
  const bytes = Buffer.from(content);
  const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
    bytes.subarray(at * size, (at + 1) * size),
  );
  return streamInput("in", true, () => Readable.from(chunks));
}

/** The records of a path or an input, each with its line and its value or fault. */
export async function records(source, options = {}) {
  const all = [];
  for await (const batch of plainRecords(typeof source === "string" ? resolveInputs([source]) : [source], options)) {
    for (const { line, value, fault } of batch) all.push(fault === undefined ? { line, value } : { line, fault });
  }
  return all;
}

/** With a fault in the place of each record that has one. */
export const values = async (source, options = {}) =>
  (await records(source, options)).map(({ value, fault }) => fault ?? value);
