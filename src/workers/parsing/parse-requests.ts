// Reads a batch that the server gathered from requests.

import type { Records } from "../../io/read/batch-records.js";
import type { SpanRecords } from "../../model/assignment.js";
import type { Piece, Requests } from "../../model/batch.js";
import { idempotencyKeyOf, takeSampling, withoutSampling } from "../../model/idempotency.js";
import { FieldFinder } from "../../records/fields.js";
import { type Reading, readRecord, withinLimit } from "../../records/read-record.js";
import { fromOpenRlhf, fromSlime } from "../../records/trainer-requests.js";
import { lineTooLong } from "../../util/bytes.js";
import { fingerprint } from "../../util/hash.js";
import type { Parsing } from "./parsing.js";

/** Trainers' own requests are rewritten under the standard names, whatever `--map` says of other input. */
const standardNames = new FieldFinder({});

export function parseRequests(parsing: Parsing, { run, pieces }: Requests, records: Records): void {
  const { maxLineBytes } = parsing.rules.plan;
  const spans: SpanRecords = { lines: [], idempotencyKeys: [], fingerprints: [] };
  Object.assign(parsing.assigner, { run, records: spans });
  const { layout } = parsing.lines;
  const ends = layout?.format === "json" ? layout.ends : [];
  let line = 0;
  for (const piece of pieces) {
    parsing.instead = piece.instead;
    for (let index = 0; index < piece.count; index++, line++) {
      const position = piece.positions?.[index] ?? piece.firstPosition + index;
      if (line < parsing.fromLine || parsing.done) continue;
      try {
        const tooLong = (ends[line] ?? 0) - (ends[line - 1] ?? 0) > maxLineBytes;
        if (tooLong && piece.protocol !== "openrlhf") throw new RangeError(lineTooLong(maxLineBytes));
        add(parsing, piece, records, line, position, spans);
      } catch (error) {
        parsing.reject(error, line, records.text(line) ?? "");
      }
    }
  }
}

function add(
  parsing: Parsing,
  piece: Piece,
  records: Records,
  line: number,
  position: number,
  spans: SpanRecords,
): void {
  const { protocol, task } = piece;
  const [sampling, record] = takeSampling(records.read(line));
  const put = (reading: Reading, source?: string): void => {
    parsing.add(reading, source, line, position, protocol === "upload" || protocol === "advantages");
    spans.lines.push(line);
  };
  if (protocol === "openrlhf" || protocol === "slime") {
    const rollouts = withinLimit(protocol === "slime" ? [fromSlime(record)] : fromOpenRlhf(record));
    for (const [index, rollout] of rollouts.entries()) put(readRecord({ ...rollout, task }, index, standardNames));
    return;
  }
  const completed = parsing.rules.completed(record);
  const reading = readRecord(completed, position, parsing.rules.finder);
  const source = completed === record && parsing.rules.hosted.includes(true) ? records.text(line) : undefined;
  put(reading, sampling === undefined ? source : withoutSampling(source));
  if (protocol !== "upload") return;
  const id = reading.hasId ? reading.rollouts[0]?.id : undefined;
  spans.idempotencyKeys.push(id === undefined ? "" : idempotencyKeyOf(parsing.assigner.keyOf(reading), id, sampling));
  spans.fingerprints.push(id === undefined ? 0 : fingerprint(record));
}
