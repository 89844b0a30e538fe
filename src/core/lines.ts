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
