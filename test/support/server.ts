import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { start } from "./command.js";
import { parseLines, toLines } from "./data.js";

export const NDJSON = "application/x-ndjson";
export const ARROW = "application/vnd.apache.arrow.stream";

/** `rollscore serve` on a free port, with the ways to call it. */
export async function serve(...args) {
  const job = start(["serve", "--port", "0", "--workers", "2", ...args]);
  await job.until(() => /listening on \S+\s/.test(job.err) || job.child.exitCode !== null);
  const port = job.err.match(/listening on http:\S+:(\d+)/)?.[1];
  if (port === undefined) throw new Error(job.err);
  const url = `http://127.0.0.1:${port}`;

  /** Starts a request whose body the caller writes. */
  const open = (path, headers = {}, method = "POST") => {
    const body = request(url + path, { method, headers, agent: false });
    const response = once(body, "response").then(([message]) => message);
    const reply = () =>
      response.then(async (message) => ({
        status: message.statusCode,
        headers: message.headers,
        body: JSON.parse(await text(message)),
      }));
    response.catch(() => {});
    body.on("error", () => {});
    return { body, response, reply };
  };
  const post = async (path, value, type = "application/json", headers = {}) => {
    const body = typeof value === "string" || value instanceof Uint8Array ? value : JSON.stringify(value);
    const response = await fetch(url + path, { method: "POST", headers: { "content-type": type, ...headers }, body });
    return { status: response.status, headers: response.headers, body: await response.json() };
  };
  const groups = async (query = "") => parseLines(await (await fetch(`${url}/v1/groups?follow=false${query}`)).text());
  const metrics = async () => (await fetch(`${url}/metrics`)).text();
  return {
    job,
    url,
    open,
    post,
    groups,
    metrics,
    upload: (records, query = "") => post(`/v1/rollouts${query}`, toLines(records), NDJSON),
    ack: ({ cursor }, query = "") => post(`/v1/groups/ack${query}`, { cursor }),
    untilGroups: (count, query = "") =>
      job.until(async () => (await groups(query)).length >= count).then(() => groups(query)),
    untilMetric: (line) => job.until(async () => (await metrics()).includes(`rollscore_${line}\n`)),
    /** A consumer whose `text` grows as groups come. */
    async follow(query = "", headers = {}) {
      const { body, response } = open(`/v1/groups${query}`, headers, "GET");
      body.end();
      const message = await response;
      const ended = new Promise((done) => message.on("close", done).on("error", () => {}));
      const consumer = { text: "", ended, message, groups: () => parseLines(consumer.text) };
      message.setEncoding("utf8").on("data", (chunk) => (consumer.text += chunk));
      return consumer;
    },
  };
}

/** A group for gsm8k, of which the second rollout is right. */
export const pair = (group, more = {}) =>
  [0, 1].map((i) => ({ id: `${group}-${i}`, group, completion: `#### ${i}`, reference: 1, ...more }));
