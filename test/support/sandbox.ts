import { expect } from "vitest";
import { run } from "./command.js";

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
  const rollouts = cases.map(([, program, reference]) => ({ completion: fenced(program), reference }));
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
