// A simulated policy. There is no model: answers are drawn at random, and are right more often as steps pass.

const GROUP_SIZE = 8;
const PROMPTS_PER_TASK = 12;
const MAX_TOKENS = 2048;

interface Task {
  name: string;
  /** The step at which half of the answers are right. */
  learntAt: number;
  problem(a: number, b: number): { prompt: string; reference: string; right: string };
}

const TASKS: Task[] = [
  {
    name: "simulated/products",
    learntAt: 20,
    problem: (a, b) => ({ prompt: `What is ${a} × ${b}?`, reference: `${a * b}`, right: `${a * b}` }),
  },
  {
    name: "simulated/fractions",
    learntAt: 120,
    problem: (a, b) => ({
      prompt: `Add 1/${a} and 1/${b}.`,
      reference: `${a + b}/${a * b}`,
      right: `\\frac{${a + b}}{${a * b}}`,
    }),
  },
];

export class SimulatedPolicy {
  #seed = 1;

  /** A step's rollouts in the order that a generator would finish them: the shortest first. */
  rollouts(step: number): object[] {
    const groups = TASKS.flatMap((task) =>
      Array.from({ length: PROMPTS_PER_TASK }, (_, index) => this.#group(task, step, index)),
    );
    return groups.flat().sort((a, b) => a.completion_tokens - b.completion_tokens);
  }

  #group({ name, learntAt, problem }: Task, step: number, index: number) {
    const { prompt, reference, right } = problem(
      2 + Math.floor(this.#random() * 98),
      2 + Math.floor(this.#random() * 98),
    );
    const ease = 6 * (this.#random() - 0.5);
    const chance = 1 / (1 + Math.exp((learntAt - step) / 50 - ease));
    const usualTokens = 300 + 600 * Math.exp(-step / 100);
    // Every few steps, one thing goes wrong.
    const mishap = index === 0 && learntAt === TASKS[0]?.learntAt ? step % 6 : undefined;

    return Array.from({ length: GROUP_SIZE }, (_, member) => {
      const tokens = Math.min(MAX_TOKENS, Math.ceil(usualTokens * 2 ** (3 * (this.#random() - 0.5))));
      const ending = `The answer is \\boxed{${this.#random() < chance ? right : "0"}}.`;
      const [stuck, aborted] = [member === 0 && mishap === 2, member === 0 && mishap === 3];
      return {
        id: `${index}-${member}`,
        group: index,
        task: name,
        step,
        prompt,
        reference: mishap === 4 ? "" : reference,
        completion: `(simulated) ${stuck ? "(stuck) " : ""}${tokens === MAX_TOKENS ? "Let me think again" : ending}`,
        completion_tokens: tokens,
        finish_reason: aborted ? "abort" : tokens === MAX_TOKENS ? "length" : "stop",
      };
    });
  }

  /** Seeded, so that every demo is the same. */
  #random(): number {
    this.#seed = (this.#seed * 48_271) % 2_147_483_647;
    return this.#seed / 2_147_483_647;
  }
}
