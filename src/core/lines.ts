import type { Readable } from "node:stream";

export const NEWLINE = 10;
const SPACE = 32;

/** Blank lines hold no record, so they do not count towards a rollout's position. */
export function isBlank(bytes: Uint8Array, start: number, end: number): boolean {
  for (let at = start; at < end; at++) {
    const byte = bytes[at];
    if (byte !== SPACE && byte !== 9 && byte !== 13) return false;
  }
  return true;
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
