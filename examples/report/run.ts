// A simulated training run in which several things go wrong. There is no model: the answers are drawn at random.

const STEPS = 40;
const PROMPTS_PER_TASK = 10;
const GROUP_SIZE = 8;
const MAX_TOKENS = 1024;
const MUSINGS = [
  "Let me go over that again.",
  "Wait, is that so?",
  "I will check it another way.",
  "That seems to hold.",
];

interface Problem {
  prompt: string;
  reference: string;
  /** The right answer, written as the reference is and in another way. */
  right: [string, string];
  wrong(by: number): string;
}

const TASKS: Record<string, { ease: number; problem(a: number, b: number): Problem }> = {
  products: {
    ease: 0.8,
    problem: (a, b) => ({
      prompt: `What is ${a} × ${b}?`,
      reference: `${a * b}`,
      right: [`${a * b}`, `${a * b}.0`],
      wrong: (by) => `${a * b + by}`,
    }),
  },
  fractions: {
    ease: -0.4,
    problem: (a, b) => ({
      prompt: `Add 1/${a} and 1/${b}.`,
      reference: `${a + b}/${a * b}`,
      right: [`${a + b}/${a * b}`, `\\frac{${a + b}}{${a * b}}`],
      wrong: (by) => `${a + b + by}/${a * b}`,
    }),
  },
  equations: {
    ease: -1.6,
    problem: (a, b) => ({
      prompt: `Solve ${a}x = ${a * b} for x.`,
      reference: `${b}`,
      right: [`${b}`, `x = ${b}`],
      wrong: (by) => `${b + by}`,
    }),
  },
};

let seed = 7;
/** Seeded, so that the dump is always the same. */
function random(): number {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}
const upTo = (most: number): number => 1 + Math.floor(random() * most);

function group(task: string, ease: number, problem: Problem, step: number, index: number): object[] {
  const chance = 1 / (1 + Math.exp(-ease - 6 * (random() - 0.5) - 1.2 * Math.sin((Math.PI * step) / STEPS)));
  // A few references are empty, and a few are wrong.
  const fault = random();
  const reference = fault < 0.005 ? "" : fault < 0.03 ? problem.wrong(100) : problem.reference;
  return Array.from({ length: GROUP_SIZE }, (_, member) => {
    // The rubric pays for effort, so completions grow.
    const tokens = Math.min(MAX_TOKENS, Math.ceil((140 + 11 * step) * 2 ** (2.4 * (random() - 0.5))));
    const thought = Array.from({ length: Math.ceil(tokens / 25) }, () => MUSINGS[upTo(MUSINGS.length) - 1]).join(" ");
    const answer = random() < chance ? problem.right[random() < 0.9 ? 0 : 1] : problem.wrong(upTo(9));
    const cutOff = tokens === MAX_TOKENS;
    return {
      id: `${task}-${step}-${index}-${member}`,
      group: `${task}-${step}-${index}`,
      task,
      step,
      prompt: problem.prompt,
      reference,
      completion: `<think>(simulated) ${thought}${cutOff ? "" : `</think>\nThe answer is \\boxed{${answer}}.`}`,
      completion_tokens: tokens,
      finish_reason: cutOff ? "length" : "stop",
      // The run's old reward compared texts.
      string_match: Number(!cutOff && answer === reference),
    };
  });
}

/** As JSON Lines. */
export function simulatedRun(): string {
  const rollouts: object[] = [];
  for (let step = 1; step <= STEPS; step++) {
    for (const [task, { ease, problem }] of Object.entries(TASKS)) {
      for (let index = 0; index < PROMPTS_PER_TASK; index++) {
        rollouts.push(...group(task, ease, problem(1 + upTo(98), 1 + upTo(98)), step, index));
      }
    }
  }
  return rollouts.map((rollout) => `${JSON.stringify(rollout)}\n`).join("");
}
