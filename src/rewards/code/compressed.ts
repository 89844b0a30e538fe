// LiveCodeBench's large tests: JSON text, pickled, compressed with zlib, and in base64.

import { inflateSync } from "node:zlib";
import { RewardError } from "../../model/reward-error.js";
import { messageOf } from "../../util/errors.js";

/** Each level of zlib has its own first bytes. */
const COMPRESSED = /^e[AFJN][\w+/]{8,}[\w+/=\s]*$/;
const MOST_BYTES = 2 ** 29 - 2 ** 10;
const Opcode = { protocol: 0x80, frame: 0x95 };
/** The opcodes that begin a text, with the size of the length that follows. */
const TEXTS: Record<number, number> = { 140: 1, 88: 4, 141: 8 };
/** After the text, a pickle notes it for later use in one of two ways, and stops. */
const ENDINGS = ["942e", "71002e", "2e"];

/** Any other text comes back as it is. No pickle is run: one that holds anything but a text is refused. */
export function decompressed(text: string): string {
  if (!COMPRESSED.test(text.slice(0, 1000))) return text;
  try {
    const bytes = inflateSync(Buffer.from(text, "base64"), { maxOutputLength: MOST_BYTES });
    return bytes[0] === Opcode.protocol ? pickledText(bytes) : bytes.toString();
  } catch (error) {
    throw new RewardError("bad_reference", `the compressed tests cannot be read: ${messageOf(error)}`);
  }
}

function pickledText(bytes: Buffer): string {
  const at = bytes[2] === Opcode.frame ? 11 : 2;
  const size = TEXTS[bytes[at] as number];
  const start = at + 1 + (size ?? 0);
  const end = size === undefined ? 0 : start + bytes.readUIntLE(at + 1, Math.min(size, 6));
  if (!ENDINGS.includes(bytes.toString("hex", end, end + 4)))
    throw new Error("their pickle holds something other than text");
  return bytes.toString("utf8", start, end);
}
