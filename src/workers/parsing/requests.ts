// Reads a batch that the server gathered from requests.

import type { SpanRecords } from "../../model/assignment.js";
import type { Piece, Requests } from "../../model/batch.js";
import { idempotencyKeyOf, takeSampling, withoutSampling } from "../../model/idempotency.js";
import type { Records } from "../../model/layout.js";
import { isFinal } from "../../model/trajectory.js";
import { FieldFinder } from "../../records/fields.js";
import { type Reading, readRecord, withinLimit } from "../../records/read-record.js";
import { fromOpenRlhf, fromSlime, verifyRequest } from "../../records/trainer-requests.js";
import { lineTooLong } from "../../util/bytes.js";
import { fingerprint } from "../../util/hash.js";
import type { Parsing } from "./parsing.js";

/** Trainers' own requests are rewritten under the standard names, whatever `--map` says of other input. */
const standardNames = new FieldFinder({});

/** Gives the way to add a record. They must be added in order. */
export function requestAdder(parsing: Parsing, { run, pieces }: Requests, records: Records): (line: number) => void {
  const { maxLineBytes } = parsing.rules.plan;
  const spans: SpanRecords = { lines: [], idempotencyKeys: [], fingerprints: [] };
  Object.assign(parsing.assigner, { run, records: spans });
  const { layout } = parsing.lines;
  const ends = layout.format === "json" ? layout.ends : [];
  let [at, firstLine] = [0, 0];
  return (line) => {
    while (line >= firstLine + (pieces[at] as Piece).count) firstLine += (pieces[at++] as Piece).count;
    const piece = pieces[at] as Piece;
    const tooLong = (ends[line] ?? 0) - (ends[line - 1] ?? 0) > maxLineBytes;
    if (tooLong && piece.protocol !== "openrlhf") throw new RangeError(lineTooLong(maxLineBytes));
    parsing.instead = piece.instead;
    const index = line - firstLine;
    add(parsing, piece, records, line, piece.positions?.[index] ?? piece.firstPosition + index, spans);
  };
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
    if (reading.kind === "ungrouped" && protocol !== "upload") {
      spans.ungrouped ??= new Set();
      spans.ungrouped.add(spans.lines.length);
    }
    spans.lines.push(line);
  };
  if (protocol === "openrlhf" || protocol === "slime") {
    const rollouts = withinLimit(protocol === "slime" ? [fromSlime(record)] : fromOpenRlhf(record));
    for (const [index, rollout] of rollouts.entries()) put(readRecord({ ...rollout, task }, index, standardNames));
    return;
  }
  const completed = parsing.rules.completed(protocol === "nemo-gym" ? verifyRequest(record, task) : record);
  const reading = parsing.rules.read(completed, position);
  const source = completed === record && parsing.rules.hosted.includes(true) ? records.text(line) : undefined;
  put(reading, sampling === undefined ? source : withoutSampling(source));
  if (protocol !== "upload") return;
  if (!isFinal(reading.segment)) spans.earlier = (spans.earlier ?? new Set<number>()).add(spans.lines.length - 1);
  const id = reading.hasId ? reading.rollouts[0]?.id : undefined;
  spans.idempotencyKeys.push(id === undefined ? "" : idempotencyKeyOf(parsing.assigner.keyOf(reading), id, sampling));
  spans.fingerprints.push(id === undefined ? 0 : fingerprint(record));
}
