import { messageOf } from "../../core/errors.js";
import { type Json, parseJson } from "../../core/json.js";
import type { Rejection } from "../../core/records.js";
import { jsonLines } from "../../io/json-lines.js";
import type { Input } from "../../io/readers.js";

export interface Plain {
  record: Json;
  file: string;
  line: number;
}

export async function* plainRecords(
  inputs: readonly Input[],
  maxLineBytes: number,
  stop: AbortSignal,
): AsyncGenerator<(Plain | Rejection)[]> {
  for await (const batch of jsonLines(inputs, { batchBytes: () => 2 ** 18, maxLineBytes, stop })) {
    if (batch.type === "refused") {
      yield [batch.rejection];
      continue;
    }
    const { bytes, file, firstLine } = batch.lines;
    const texts = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString().split("\n");
    batch.release();
    yield texts.flatMap((text, at): (Plain | Rejection)[] => {
      if (text.trim() === "") return [];
      try {
        return [{ record: parseJson(text), file, line: firstLine + at }];
      } catch (error) {
        return [{ file, line: firstLine + at, reason: messageOf(error), text }];
      }
    });
  }
}
