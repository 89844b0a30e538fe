// Text as bytes, and the characters that JSON and CSV are built from.

import type { Readable } from "node:stream";
import { RecordError } from "./errors.js";

export const TAB = 9;
export const NEWLINE = 10;
export const RETURN = 13;
export const SPACE = 32;
export const QUOTE = 34;
export const COMMA = 44;
export const ZERO = 48;
export const COLON = 58;
export const OPEN_LIST = 91;
export const BACKSLASH = 92;
export const CLOSE_LIST = 93;
export const OPEN_OBJECT = 123;
export const CLOSE_OBJECT = 125;

/** Where a line really starts. Files that were joined have byte-order marks in their middle. */
export function pastMark(bytes: Uint8Array, start: number): number {
  let at = start;
  while (bytes[at] === 0xef && bytes[at + 1] === 0xbb && bytes[at + 2] === 0xbf) at += 3;
  return at;
}

/** Blank lines hold no record, so they do not count towards a rollout's position. */
export function isBlank(bytes: Uint8Array, start: number, end: number): boolean {
  for (let at = pastMark(bytes, start); at < end; at++) {
    const byte = bytes[at];
    if (byte !== SPACE && byte !== TAB && byte !== RETURN) return false;
  }
  return true;
}

/** The same memory, since a Buffer that crosses threads arrives as a plain array. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export function decode(bytes: Uint8Array): string {
  try {
    return UTF8.decode(bytes);
  } catch {
    throw new RecordError("not valid UTF-8");
  }
}

export function lineTooLong(limit: number): string {
  return `the line is longer than ${limit} bytes; raise the limit with --max-line-bytes`;
}

/** Passes on a stream's whole lines, as many at a time as have come. */
export function readLines(stream: Readable, onLines: (lines: string[]) => void): void {
  let partial = "";
  stream.on("error", () => {});
  stream.setEncoding("utf8").on("data", (text: string) => {
    const lines = text.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() as string;
    if (lines.length > 0) onLines(lines);
  });
}

export function isSpace(byte: number): boolean {
  return byte <= SPACE && (byte === SPACE || byte === NEWLINE || byte === RETURN || byte === TAB);
}
