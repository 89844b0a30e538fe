// Takes in a request's body, within its limits, and finds the records in it.

import type { IncomingMessage } from "node:http";
import type { ServerSettings } from "../config/settings.js";
import type { Loan } from "../io/read/buffers.js";
import { SharedBuffers } from "../io/read/buffers.js";
import { lineRecords, listRecords, oneRecord } from "../io/text/body-records.js";
import type { RequestRecords } from "../runs/request-records.js";
import { clip } from "../util/errors.js";
import { isObject, type JsonObject, parseJson } from "../util/json.js";
import { unknownName } from "../util/validation.js";
import type { Charge } from "./budget.js";
import { SMALL_BYTES } from "./budget.js";
import { badField, HttpError, unreadable } from "./errors.js";

export const JSON_TYPE = "application/json";
export const NDJSON_TYPE = "application/x-ndjson";
export const ARROW_TYPE = "application/vnd.apache.arrow.stream";
export const RAW_TYPE = "application/vnd.rollscore.raw-texts";

export type Format = "json" | "ndjson" | "raw" | "arrow";

const FORMATS = new Map<string, Format>([
  [JSON_TYPE, "json"],
  [NDJSON_TYPE, "ndjson"],
  ["application/ndjson", "ndjson"],
  ["application/jsonl", "ndjson"],
  ["application/x-jsonlines", "ndjson"],
  [RAW_TYPE, "raw"],
  [ARROW_TYPE, "arrow"],
  ["application/vnd.apache.arrow.file", "arrow"],
]);
/** What surrounds the rollouts is parsed on the main thread. */
const MAX_ENVELOPE_BYTES = 2 ** 16;
const MAX_LENT_BYTES = 2 ** 21;
const bodies = new SharedBuffers();

export function formatOf({ headers }: IncomingMessage): Format {
  const { "content-type": type = "", "content-encoding": encoding = "identity" } = headers;
  if (encoding !== "identity") throw new HttpError(415, "the body must not be compressed");
  const format = FORMATS.get(type.replace(/\s*;.*/, "").toLowerCase());
  if (format !== undefined) return format;
  throw new HttpError(415, `Content-Type must be ${JSON_TYPE}, ${NDJSON_TYPE} or ${ARROW_TYPE}`);
}

/** The length that a request announces, or 0. */
export function announcedBytes({ headers }: IncomingMessage, { max_body_bytes }: ServerSettings): number {
  const length = Number(headers["content-length"] ?? 0);
  if (length > max_body_bytes) throw tooLarge(max_body_bytes);
  return length;
}

/** Shared memory for a large body, which workers then read where it is. That spares a copy, and much garbage. */
export function loanFor({ headers }: IncomingMessage): Loan | undefined {
  const length = Number(headers["content-length"]);
  return length > SMALL_BYTES && length <= MAX_LENT_BYTES ? bodies.lend(length) : undefined;
}

/** `into` must have room for all that the request announces. */
export function readBody(
  request: IncomingMessage,
  charge: Charge | undefined,
  limits: ServerSettings,
  into?: Buffer,
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    const fail = (error: unknown): void => {
      clearTimeout(deadline);
      request.off("data", take).off("end", end);
      chunks.length = 0;
      reject(error);
    };
    const take = (chunk: Buffer): void => {
      try {
        length += chunk.length;
        if (length > limits.max_body_bytes) throw tooLarge(limits.max_body_bytes);
        charge?.add(chunk.length);
        if (into === undefined) chunks.push(chunk);
        else into.set(chunk, length - chunk.length);
      } catch (error) {
        fail(error);
      }
    };
    const end = (): void => {
      clearTimeout(deadline);
      if (into !== undefined) resolve(into.subarray(0, length));
      else resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks.splice(0), length));
    };
    const late = (): void => fail(new HttpError(408, "the body did not arrive within server.client_timeout"));
    const deadline = setTimeout(late, limits.client_timeout);
    request.on("data", take).on("end", end);
    request.on("error", () => fail(new HttpError(400, "the body was cut short")));
  });
}

interface Body {
  /** Absent for a JSON body that has no list of rollouts. */
  records: RequestRecords | undefined;
  /** What a JSON body has beside its rollouts. */
  fields: JsonObject;
}

/** A small JSON object, for a request that holds no rollouts. */
export function fieldsIn(body: Buffer, known: string[]): JsonObject {
  if (body.length > MAX_ENVELOPE_BYTES) throw new HttpError(413, `the body has too much beside ${known.join(", ")}`);
  try {
    const [start] = oneRecord(body).starts;
    const value = parseJson(body.toString(undefined, start));
    if (Array.isArray(value)) return {};
    if (!isObject(value)) throw new HttpError(400, "the body must be a JSON object");
    for (const field in value) {
      if (!known.includes(field)) throw badField(clip(field, 80), unknownName("field", clip(field, 80), known));
    }
    return value;
  } catch (error) {
    unreadable(error);
  }
}

/** `known` are the fields that a JSON body may have. */
export async function recordsIn(
  body: Buffer,
  format: Format,
  known: string[],
  limits: ServerSettings,
  charge: Charge,
): Promise<Body> {
  const most = limits.max_records;
  if (format === "json") {
    const list = await listRecords(body, "rollouts", most).catch(unreadable);
    return { records: list?.records, fields: list === undefined ? {} : fieldsIn(list.envelope, known) };
  }
  if (format !== "arrow") {
    const [records] = await lineRecords(body, 1, most, format === "raw").catch(unreadable);
    return { records, fields: {} };
  }
  const { arrowRecords } = await import("../io/arrow/request.js");
  const onGrowth = (bytes: number): void => charge.add(bytes);
  const reading = arrowRecords(body, { maxRecords: most, maxBytes: limits.max_body_bytes, onGrowth });
  return { records: await reading.catch(unreadable), fields: {} };
}

function tooLarge(limit: number): HttpError {
  return new HttpError(413, `the body is larger than ${limit} bytes; split it, or raise server.max_body_bytes`);
}
