import { expect, test } from "vitest";
import { Address } from "../../src/endpoint/address.js";
import { backoffMs, retryAfterMs } from "../../src/endpoint/backoff.js";
import { kindOfStatus } from "../../src/endpoint/failure.js";

test.each([
  [429, "rate limit", "transient"],
  [429, "You exceeded your current quota", "fatal"],
  [503, "Loading model", "transient"],
  [500, "Only one completion choice is allowed", "refused"],
  [400, "the request exceeds the available context size", "too_long"],
  [400, "model 'x' not found", "fatal"],
  [400, "roles must alternate", "refused"],
  [307, "", "fatal"],
])("%i %s is %s", (status, message, kind) => {
  expect(kindOfStatus(status, message)).toBe(kind);
});

test("the wait doubles up to a bound, and is at least what the server asks for", () => {
  expect([1, 2, 3, 50].map((failures) => backoffMs(failures, 0, () => 1))).toEqual([500, 1000, 2000, 30_000]);
  expect([0, 7000, 1e9].map((asked) => backoffMs(1, asked, () => 0))).toEqual([250, 7000, 300_000]);
  const headers = ["2", new Date(5000).toUTCString(), "soon", undefined];
  expect(headers.map((header) => retryAfterMs(header, 1000))).toEqual([2000, 4000, undefined, undefined]);
});

test("credentials in a URL are sent, and never shown", () => {
  const address = new Address("http://me:p%40ss@127.0.0.1:1/?key=token", "unused");
  expect(address.headers).toEqual({ authorization: `Basic ${btoa("me:p@ss")}` });
  expect(address.shown("completions")).toBe("http://127.0.0.1:1/v1/completions");
  expect(address.redact("p@ss, p%40ss, token")).toBe("***, ***, ***");
});
