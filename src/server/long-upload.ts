// NDJSON of no stated length, which may go on for a whole run. Each line is taken in as it ends.

import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { lineRecords } from "../io/text/body-records.js";
import type { Upload } from "../runs/outcome.js";
import { shuttingDown } from "../runs/refusal.js";
import { A_REQUEST } from "../runs/request-records.js";
import { rejectFrom } from "../runs/store.js";
import { lineTooLong, NEWLINE } from "../util/bytes.js";
import { Condition } from "../util/condition.js";
import { sumOf } from "../util/lists.js";
import { type Charge, SMALL_BYTES } from "./budget.js";
import { HttpError, unreadable, withStatus } from "./errors.js";
import type { Service } from "./service.js";

interface LongUpload {
  request: IncomingMessage;
  /** Only its name, since a run may be forgotten and begun anew while its upload is silent. */
  run: string;
  upload: Upload;
  charge: Charge;
  service: Service;
}

const FULL_POLL_MS = 20;

/** If it is refused part-way, the refusal says how many lines were dealt with, and what became of them. */
export async function longUpload({ request, run, upload, charge, service }: LongUpload): Promise<void> {
  const { maxLineBytes } = service.engine.settings.plan;
  const { max_records, client_timeout } = service.settings;
  let line = 1;
  let partial: Buffer[] = [];
  let partialBytes = 0;
  let deadline: number | undefined;

  const hold = (bytes: Buffer): void => {
    partialBytes += bytes.length;
    if (partialBytes > maxLineBytes) return;
    // A long line may be refused or run out of time, as any large body may. A short one can wait for good.
    if (partialBytes <= SMALL_BYTES) charge.force(bytes.length);
    else {
      charge.add(bytes.length);
      deadline ??= performance.now() + client_timeout;
    }
    partial.push(bytes);
  };
  const endLines = async (ending: Buffer): Promise<void> => {
    const held = partial;
    charge.force(-sumOf(held, ({ length }) => length));
    let lines = ending;
    if (partialBytes <= maxLineBytes) lines = Buffer.concat([...held, ending]);
    else {
      const rejection = { file: A_REQUEST, line: line++, reason: lineTooLong(maxLineBytes), text: "" };
      rejectFrom(upload, rejection, { run, engine: service.engine, onRejected: service.options.onRejected });
      lines = ending.subarray(ending.indexOf(NEWLINE) + 1);
    }
    [partial, partialBytes, deadline] = [[], 0, undefined];
    const [records, nextLine] = await lineRecords(lines, line, Number.POSITIVE_INFINITY).catch(unreadable);
    // Not reading is how a stream is pushed back.
    const mustWait = (): boolean =>
      service.run(run).store.congestion !== undefined && !service.draining.aborted && !request.socket.destroyed;
    while (records.starts.length > 0 && mustWait()) await sleep(FULL_POLL_MS);
    await service.run(run).store.add(records, upload);
    line = nextLine;
    if (upload.rejected.length > max_records) throw new HttpError(400, `more than ${max_records} lines were rejected`);
  };

  try {
    const read = (): Promise<Buffer | null> => next(request, service.draining, deadline);
    for (let chunk = await read(); chunk !== null; chunk = await read()) {
      const end = chunk.lastIndexOf(NEWLINE) + 1;
      if (end > 0) await endLines(chunk.subarray(0, end));
      hold(chunk.subarray(end));
    }
    await endLines(Buffer.alloc(0));
  } catch (thrown) {
    const error = withStatus(thrown);
    if (error instanceof HttpError) Object.assign(error.details, upload, { lines: line - 1 });
    throw error;
  }
}

/** All that has arrived, or null at the end. */
async function next(
  request: IncomingMessage,
  draining: AbortSignal,
  deadline: number | undefined,
): Promise<Buffer | null> {
  while (!draining.aborted) {
    const leftMs = deadline === undefined ? undefined : deadline - performance.now();
    if (leftMs !== undefined && leftMs <= 0)
      throw new HttpError(408, "a line did not end within server.client_timeout");
    const chunk: Buffer | null = request.read();
    if (chunk !== null || request.complete) return chunk;
    if (request.destroyed) throw new HttpError(400, "the body was cut short");
    const changed = new Condition();
    request.on("readable", changed.notify).on("close", changed.notify);
    await changed.next(leftMs, draining);
    request.off("readable", changed.notify).off("close", changed.notify);
  }
  throw shuttingDown();
}
