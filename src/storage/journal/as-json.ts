import { setImmediate as nextTurn } from "node:timers/promises";
import { batchRecords } from "../../io/read/batch-records.js";
import type { JsonRecords } from "../../io/text/body-records.js";
import { shareOf } from "../../model/layout.js";
import type { Upload } from "../../runs/outcome.js";
import { Refusal } from "../../runs/refusal.js";
import { A_REQUEST, type RequestRecords } from "../../runs/request-records.js";
import { type RunContext, rejectFrom } from "../../runs/store.js";
import { reasonOf } from "../../util/errors.js";
import { stringifyExactly } from "../../util/json.js";

const SLICE_BYTES = 2 ** 18;

/** Journals store JSON alone, so Arrow's rows are written out. Those that cannot be read are rejected. */
export async function asJson(given: RequestRecords, upload: Upload, context: RunContext): Promise<JsonRecords> {
  const { plan, server } = context.engine.settings;
  if (given.format === "json") return given;
  const texts: Buffer[] = [];
  const { starts, ends, lines } = { starts: [] as number[], ends: [] as number[], lines: [] as number[] };
  let [line, length] = [0, 0];
  for (const frame of given.frames) {
    for (let row = 0; row < frame.body.rows; await nextTurn()) {
      const layout = shareOf(frame, row, SLICE_BYTES);
      const records = await batchRecords(frame.body.bytes, layout, plan);
      for (let index = 0; index < records.count; index++, row++) {
        line++;
        try {
          texts.push(Buffer.from(stringifyExactly(records.read(index))));
        } catch (error) {
          rejectFrom(upload, { file: A_REQUEST, line, reason: reasonOf(error), text: "" }, context);
          continue;
        }
        starts.push(length);
        length += (texts.at(-1) as Buffer).length;
        ends.push(length);
        lines.push(line);
        if (length > server.max_buffered_bytes)
          throw new Refusal("too_large", "as JSON, the rows pass server.max_buffered_bytes");
      }
    }
  }
  return { format: "json", bytes: Buffer.concat(texts), starts, ends, lines };
}
