// A scripted chat server on loopback. No model runs: it writes four fixed rubrics, and judges by keywords.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const RUBRICS = [
  "<rubric>A good response gives its reason.</rubric>",
  "<rubric>A good response is long.</rubric>",
  "<rubric>A good response is short.</rubric>",
  "No rubric comes to mind.",
];

/** @type {(rubric: string, response: string) => number} */
function rate(rubric, response) {
  if (rubric.includes("reason")) return response.includes("because") ? 90 : 20;
  const length = Math.min(response.length, 100);
  return rubric.includes("long") ? length : 100 - length;
}

/** @type {() => Promise<string>} */
export async function standIn() {
  const server = createServer(async (request, response) => {
    const { messages, n = 1 } = await json(request);
    const [, rubric, rated] =
      /<rubric>\n(.*)\n<\/rubric>.*<response>\n(.*)\n<\/response>/s.exec(messages[0].content) ?? [];
    const texts = rubric === undefined ? RUBRICS.slice(0, n) : [`<score>${rate(rubric, rated)}</score>`];
    const choices = texts.map((content, index) => ({ index, finish_reason: "stop", message: { content } }));
    response.end(JSON.stringify({ choices }));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${server.address().port}/v1`;
}
