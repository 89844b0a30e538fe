// Terms of group scope, in requests that wait for their rewards.
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { folder } from "../support/command.js";
import { serve } from "../support/server.js";

const MEMBERS = `export default class {
  static scope = "group";
  score(texts) { return texts.map(() => ({ value: texts.length, answer: texts.join("") })); }
}`;

async function grouping(...flags) {
  const server = await serve("--reward", folder({ "members.mjs": MEMBERS })("members.mjs"), ...flags);
  /** `a1` is the completion `a1` of the group `a`. Gives the members that each was scored with. */
  const ask = async (...names) => {
    const { body } = await server.post("/v1/score", { rollouts: names.map(rollout) });
    return body.results.map(({ scores }) => scores.members.answer ?? scores.members.message);
  };
  /** Resolves once the server has had a request for a while. */
  const begin = async (...names) => {
    const reply = ask(...names);
    await ask("y1", "y2", "y3").then(() => sleep(100));
    return { reply };
  };
  return { ...server, ask, begin };
}

const rollout = (completion) => ({ group: completion[0], completion });

test("without a size, a request groups its own rollouts", async () => {
  const { ask, post } = await grouping();
  expect(await ask("a1", "b1", "a2")).toEqual(["a1a2", "b1", "a1a2"]);
  expect(await post("/slime", { prompt: "p", response: "r" })).toMatchObject({
    status: 502,
    body: { error: expect.stringContaining("needs --group-size") },
  });
});

test("a part waits for the rest, and takes nothing from a whole group of its name", async () => {
  const { ask, begin, post } = await grouping("--group-size", "3");
  const { reply } = await begin("a1", "b1", "b2");
  expect(await ask("a4", "a5", "a6")).toEqual(Array(3).fill("a4a5a6"));
  expect(await ask("a2", "b3", "a3")).toEqual(["a1a2a3", "b1b2b3", "a1a2a3"]);
  expect(await reply).toEqual(["a1a2a3", "b1b2b3", "b1b2b3"]);
  const replies = await Promise.all(["1", "2", "3"].map((response) => post("/slime", { prompt: "p", response })));
  expect(replies.map(({ body }) => body)).toEqual([3, 3, 3]);
});

test("a part whose rest never comes is unscored, and says why", async () => {
  const { ask } = await grouping("--group-size", "3", "--set", "group.timeout=0.2s");
  expect(await ask("a1", "a2")).toEqual(Array(2).fill(expect.stringContaining("only 2 of this one's 3 rollouts")));
});

test("the rollouts of a client that has gone do not count beside its retry", async () => {
  const { ask, begin, open } = await grouping("--group-size", "3");
  const { body } = open("/v1/score", { "content-type": "application/json" });
  body.end(JSON.stringify({ rollouts: [rollout("a1")] }));
  await begin("z1", "z2", "z3");
  body.destroy();
  const { reply } = await begin("a1", "a2");
  expect([await ask("a3"), await reply]).toEqual([["a1a2a3"], ["a1a2a3", "a1a2a3"]]);
});

test("a server that stops tells a waiting part to try again", async () => {
  const { post, begin, job } = await grouping("--group-size", "3");
  const waiting = post("/v1/score", { rollouts: [rollout("a1")] });
  await begin("z1", "z2", "z3");
  job.child.kill("SIGTERM");
  expect([(await waiting).status, await job.exited]).toEqual([503, 0]);
});
