// A stand-in for an OpenAI-compatible server, on loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export const event = (body) => `data: ${JSON.stringify(body)}\n\n`;
export const delta = (index, fields, finish_reason = null) => ({ choices: [{ index, delta: fields, finish_reason }] });

/** Calls `answer` with each request, its prompt's text, and ways to reply. */
export async function modelServer(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const prompt = body.prompt ?? body.messages.at(-1).content;
    const attempt = requests.filter((earlier) => earlier.prompt === prompt).length;
    const seen = { body, prompt, attempt, n: body.n ?? 1, url: request.url, headers: request.headers };
    requests.push(seen);
    const write = (bytes) => new Promise((written) => response.write(bytes, written));
    const send = (...bodies) => write(bodies.map(event).join(""));
    const done = () => response.end("data: [DONE]\n\n");
    const reply = {
      response,
      write,
      send,
      done,
      json: (status, content, headers = {}) => response.writeHead(status, headers).end(JSON.stringify(content)),
      refuse: (status, message, headers = {}) => reply.json(status, { error: { message } }, headers),
      /** One choice for each text, interleaved, and then the usage at 7 tokens each. */
      async stream(texts) {
        await send(...texts.map((text, index) => delta(index, { role: "assistant", content: text.slice(0, 3) })));
        await send(...texts.map((text, index) => delta(index, { content: text.slice(3) }, "stop")));
        await send({ choices: [], usage: { completion_tokens: 7 * texts.length } });
        done();
      },
    };
    await answer(seen, reply);
  });
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}/v1`, requests, close };
}
