// TensorBoard's event files: protobuf messages, each between its length and its checksum.

import { createRequire } from "node:module";
import { PbfWriter } from "pbf";

const crc32c: typeof import("crc-32") = createRequire(import.meta.url)("crc-32/crc32c.js");

const EVENT = { wallTime: 1, step: 2, fileVersion: 3, summary: 5, sessionLog: 7 };
const SESSION_START = 1;

export type Scalar = [tag: string, value: number];

export function firstEvent(): Buffer {
  return event(0, (out) => out.writeStringField(EVENT.fileVersion, "brain.Event:2"));
}

/** Has TensorBoard forget what it has read of this step and the later ones. */
export function restartEvent(step: number): Buffer {
  return event(step, (out) => out.writeMessage(EVENT.sessionLog, () => out.writeVarintField(1, SESSION_START), null));
}

export function scalarsEvent(step: number, scalars: Scalar[]): Buffer {
  const writeScalar = ([tag, value]: Scalar, out: PbfWriter): void => {
    out.writeStringField(1, tag);
    out.writeFloatField(2, value);
  };
  const writeSummary = (all: Scalar[], out: PbfWriter): void => {
    for (const scalar of all) out.writeMessage(1, writeScalar, scalar);
  };
  return event(step, (out) => out.writeMessage(EVENT.summary, writeSummary, scalars));
}

function event(step: number, writeContent: (out: PbfWriter) => void): Buffer {
  const out = new PbfWriter();
  out.writeDoubleField(EVENT.wallTime, Date.now() / 1000);
  out.writeVarintField(EVENT.step, step);
  writeContent(out);
  const message = out.finish();
  const length = Buffer.alloc(8);
  length.writeUInt32LE(message.length);
  return Buffer.concat([length, checksum(length), message, checksum(message)]);
}

function checksum(bytes: Uint8Array): Buffer {
  const crc = crc32c.buf(bytes);
  const masked = Buffer.alloc(4);
  masked.writeUInt32LE((((crc >>> 15) | (crc << 17)) + 0xa282ead8) >>> 0);
  return masked;
}
