import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/**
 * A stand-in for a chat server. `answer(prompt, response, attempt)` gives the reply's text, or an object for its choice,
 * or nothing if it has dealt with the response itself.
 */
export async function standIn(answer) {
  const judge = { url: "", requests: [], peak: 0 };
  const attempts = new Map();
  let active = 0;
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const prompt = body.messages.at(-1).content;
    judge.requests.push({ ...body, prompt, authorization: request.headers.authorization, at: performance.now() });
    attempts.set(prompt, (attempts.get(prompt) ?? 0) + 1);
    judge.peak = Math.max(judge.peak, ++active);
    const reply = await answer(prompt, response, attempts.get(prompt));
    active--;
    if (typeof reply !== "string" && !reply?.message) return;
    const choice = typeof reply === "string" ? { finish_reason: "stop", message: { content: reply } } : reply;
    response.end(JSON.stringify({ choices: [choice], usage: { prompt_tokens: 10, completion_tokens: 2 } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  judge.url = `http://127.0.0.1:${server.address().port}/v1`;
  return judge;
}

export const options = (given) =>
  Object.entries(given).flatMap(([key, value]) => ["--option", `${key}=${JSON.stringify(value)}`]);
