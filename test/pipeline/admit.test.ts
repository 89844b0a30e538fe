import { setImmediate as settle } from "node:timers/promises";
import { VirtualTimeScheduler } from "rxjs";
import { expect, test } from "vitest";
import { admit } from "../../src/pipeline/admit.js";
import { Credits } from "../../src/pipeline/credits.js";

function setUp(count, tickMs?) {
  const credits = new Credits(count);
  const scheduler = new VirtualTimeScheduler();
  const pulls = [];
  const events = [];
  const source = { [Symbol.asyncIterator]: () => ({ next: () => new Promise((...ways) => pulls.push(ways)) }) };
  admit(source, { credits, scheduler, tickMs }).subscribe((event) => events.push(event));
  const pass = async (ms) => {
    await settle();
    scheduler.maxFrames = scheduler.frame + ms;
    scheduler.flush();
  };
  const answer = async (result, way = 0) => {
    await settle();
    pulls.at(-1)[way](result);
    await settle();
  };
  const time = () => events.findLast(({ type }) => type === "tick")?.time;
  return { credits, pulls, events, pass, answer, time, supply: () => answer({ value: { type: "batch" } }) };
}

test("pulls only while it has credit and nothing holds it", async () => {
  const { credits, pulls, supply } = setUp(2);
  await supply();
  await supply();
  expect(pulls).toHaveLength(2);
  credits.holdWhile(credits, true);
  credits.give();
  await settle();
  expect(pulls).toHaveLength(2);
  credits.holdWhile(credits, false);
  await settle();
  expect(pulls).toHaveLength(3);
});

test("the clock runs while the source is silent, and stands while pushing back", async () => {
  const { credits, pass, supply, time } = setUp(1, 100);
  await pass(500);
  expect(time()).toBe(500);
  await supply();
  await pass(60_000);
  expect(time()).toBe(500);
  credits.give();
  await pass(200);
  expect(time()).toBe(700);
});

test("files have no clock", async () => {
  const { events, pass, supply, answer } = setUp(2);
  await pass(60_000);
  await supply();
  await answer({ done: true });
  expect(events).toEqual([{ type: "batch" }, { type: "end", closedBy: "input_end" }]);
});

test("a stopped or broken source ends in a shutdown", async () => {
  const stopped = setUp(1);
  stopped.credits.close();
  await stopped.answer({ done: true });
  expect(stopped.events).toEqual([{ type: "end", closedBy: "shutdown" }]);
  const broken = setUp(1);
  await broken.answer("disk", 1);
  expect(broken.events).toEqual([{ type: "end", closedBy: "shutdown", error: "disk" }]);
});
