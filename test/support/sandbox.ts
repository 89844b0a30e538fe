import { spawnSync } from "node:child_process";
import { describe, expect } from "vitest";
import { run } from "./command.js";
import { lacks } from "./data.js";

const ASK_LANDLOCK = "import ctypes, sys; sys.exit(ctypes.CDLL(None).syscall(444, None, 0, 1) < 1)";
export const lacksLandlock = !process.env.CI && spawnSync("python3", ["-c", ASK_LANDLOCK]).status !== 0;

/** Declares the same tests for each sandbox. */
export function inEachSandbox(declare: (sandbox: string) => void) {
  describe.skipIf(lacks("bwrap"))("in bubblewrap", () => declare("bubblewrap"));
  describe.skipIf(lacksLandlock)("under Landlock", () => declare("landlock"));
}

export const fenced = (program) => `\`\`\`python\n${program}\n\`\`\``;
export const optionFlags = (options) =>
  Object.entries(options).flatMap(([name, value]) => ["--option", `${name}=${JSON.stringify(value)}`]);

/** The scores of one reward, in input order. */
export async function scoresOf(reward, rollouts, options = {}, flags: string[] = []) {
  const args = ["score", "--reward", reward, "--advantage", "none", ...optionFlags(options), ...flags];
  const { rows, err } = await run(args, rollouts);
  expect(rows, err).toHaveLength(rollouts.length);
  return rows.toSorted((a, b) => a.id - b.id).map(({ scores }) => scores[reward]);
}

/** Each case is a name, a program, a reference, and what its explanation or its failure must match. */
export async function expectOutcomes(cases, options = {}, flags: string[] = []) {
  const rollouts = cases.map(([, program, reference]) => ({
    completion: program.startsWith("```") ? program : fenced(program),
    reference,
  }));
  const scores = await scoresOf("code", rollouts, options, flags);
  for (const [index, [name, , , outcome]] of cases.entries()) {
    const { value, explanation, code, message } = scores[index];
    expect.soft(explanation ?? `${code}: ${message}`, name).toMatch(outcome);
    if (!options.partial && value !== undefined) expect.soft(value, name).toBe(Number(/^passed/.test(explanation)));
  }
  return scores;
}

export const PASSED = /^passed/;
export const prints = (output, input = "") => ({ inputs: [input], outputs: [output] });
