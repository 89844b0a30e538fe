// node examples/stand-in.mjs [PORT]: a chat server on loopback, to try rollscore without a model.
// It is scripted: as a policy it makes four fixed attempts, and as a judge it goes by keywords.
import { once } from "node:events";
import { realpathSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const RUBRICS = [
  "<rubric>A good response gives its reason.</rubric>",
  "<rubric>A good response is long.</rubric>",
  "<rubric>A good response is short.</rubric>",
  "No rubric comes to mind.",
];

/** @type {(product: number) => string[]} */
const attemptsAt = (product) => [
  `\\boxed{${product}}`,
  `It is ${product - 1} or ${product}.`,
  `<think>That makes ${product}, but let me check`,
  `Thanks for asking! Multiplying the two numbers, the answer is ${product}.`,
];

/** @type {(rubric: string, response: string) => number} */
function rate(rubric, response) {
  if (rubric.includes("reason")) return response.includes("because") ? 90 : 20;
  const length = Math.min(response.length, 100);
  return rubric.includes("long") ? length : 100 - length;
}

/** @type {(prompt: string) => string[]} */
function repliesTo(prompt) {
  /** @type {(tag: string) => string | undefined} */
  const inside = (tag) => new RegExp(`<${tag}>\\n(.*)\\n</${tag}>`, "s").exec(prompt)?.[1];
  const [rubric, response, completion, reference] = ["rubric", "response", "completion", "reference"].map(inside);
  const keyword = inside("criterion")?.match(/\w+(?=\W*$)/)?.[0];
  if (keyword) return [JSON.stringify({ criteria_met: completion?.includes(keyword) })];
  const attempts = [...prompt.matchAll(/<trajectory id="(\d+)">\n(.*?)\n<\/trajectory>/gs)];
  const scores = attempts.map(([, trajectory_id, text]) => ({ trajectory_id, score: rate("reason", text) / 100 }));
  if (scores.length > 0) return [JSON.stringify({ scores })];
  if (rubric && response) return [`<score>${rate(rubric, response)}</score>`];
  if (completion && reference) return [completion.includes(reference) ? "yes" : "no"];
  if (prompt.includes("polite")) return [/please|thank/i.test(prompt) ? "yes" : "no"];
  if (prompt.includes("<rubric>")) return RUBRICS;
  return attemptsAt((prompt.match(/\d+/g) ?? []).reduce((product, digits) => product * Number(digits), 1));
}

/** @type {(port: number) => Promise<{ url: string, server: import("node:http").Server }>} */
export async function standIn(port) {
  const server = createServer(async (request, response) => {
    const { messages, n = 1 } = await json(request).catch(() => ({}));
    if (messages === undefined) return void response.writeHead(404).end("Only chat completions are served.\n");
    const replies = repliesTo(messages.at(-1).content);
    const choices = Array.from({ length: n }, (_, index) => ({
      index,
      finish_reason: "stop",
      message: { content: replies[index % replies.length] },
    }));
    response.end(JSON.stringify({ choices }));
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}/v1`, server };
}

if (realpathSync(process.argv[1]) === import.meta.filename) {
  console.error(`listening on ${(await standIn(Number(process.argv[2] ?? 8000))).url}`);
}
