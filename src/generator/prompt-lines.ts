import { isUtf8 } from "node:buffer";
import { clip } from "../core/errors.js";
import { isBlank, lineTooLong, NEWLINE } from "../core/lines.js";
import { jsonLines } from "../io/json-lines.js";
import type { Input } from "../io/readers.js";

export interface PromptLine {
  text: string;
  line: number;
  /** Why it cannot be read. */
  fault?: string | undefined;
}

const READ_BYTES = 2 ** 16;
const SHOWN_OF_LONG_LINE = 1000;

/** The lines of the prompts file that are not blank, one at a time. */
export async function* promptLines(input: Input, maxLineBytes: number, stop: AbortSignal): AsyncGenerator<PromptLine> {
  let midLine = false;
  for await (const item of jsonLines([input], { batchBytes: () => READ_BYTES, maxLineBytes, stop })) {
    if (item.type === "refused") {
      const { text, line, reason, continues = false } = item.rejection;
      if (!midLine) yield { text: clip(text, SHOWN_OF_LONG_LINE), line, fault: reason };
      midLine = continues;
      continue;
    }
    const { buffer, byteOffset, length } = item.lines.bytes;
    const bytes = Buffer.from(buffer, byteOffset, length);
    for (let line = item.lines.firstLine, start = 0, end = 0; start < length; line++, start = end + 1) {
      end = bytes.indexOf(NEWLINE, start);
      if (end < 0) end = length;
      if (isBlank(bytes, start, end)) continue;
      const own = bytes.subarray(start, end);
      yield { text: own.toString(), line, fault: faultOf(own, maxLineBytes) };
    }
    item.release();
  }
}

function faultOf(line: Buffer, maxLineBytes: number): string | undefined {
  if (line.length > maxLineBytes) return lineTooLong(maxLineBytes);
  return isUtf8(line) ? undefined : "not valid UTF-8";
}
