// Does what the completion says: a number is its own reward.
export async function obey(completion, _reference, rollout, options) {
  if (completion === "fail") throw new Error("told to fail");
  if (completion === "skip") return null;
  if (completion === "env") return { value: 1, answer: process.env.ROLLSCORE_PYTHON };
  if (completion === "options") return { value: 1, answer: JSON.stringify(options) };
  if (completion === "fields") return { value: 1, answer: JSON.stringify(rollout.fields) };
  if (completion === "shout") for (let line = 0; line < 300; line++) console.error("loud ".repeat(200));
  if (completion === "hang") {
    console.error("hanging");
    await new Promise((resolve) => setTimeout(resolve, 600_000));
  }
  return { value: Number(completion) || 0, metrics: { length: completion.length } };
}

export class Size {
  static scope = "group";

  score(completions) {
    return completions.map(() => ({ value: completions.length, answer: completions.join() }));
  }
}
