// The entry point of the thread that builds one page from a server's record.

import { createReadStream, existsSync } from "node:fs";
import { basename } from "node:path";
import { parentPort, workerData } from "node:worker_threads";
import type { Config } from "../config/schema.js";
import { resolveSettings } from "../config/settings.js";
import { type PlainRecord, plainRecords } from "../io/read/plain-records.js";
import { streamInput } from "../io/read/readers.js";
import type { RecordedFile } from "../io/write/recorder.js";
import type { RubricSpec } from "../model/plan.js";
import { DEFAULT_RUN } from "../telemetry/monitor.js";
import { valueAt } from "../util/json.js";
import { ReportBuilder } from "./build.js";
import { pageOf } from "./html.js";
import { RowReader } from "./input/rows.js";
import { readScored } from "./input/scored.js";
import { counted } from "./words.js";

export interface LiveTask {
  files: RecordedFile[];
  /** Whether the record has older files too. */
  isPart: boolean;
  leftOut: number;
  run: string | undefined;
  config: Config;
  rubrics: RubricSpec[];
}

const { files, isPart, leftOut, run, config, rubrics }: LiveTask = workerData;

/** The server goes on writing to the last file, and may have deleted the first. */
async function* records(): AsyncGenerator<PlainRecord[]> {
  for (const { path, size } of files) {
    if (size === 0 || !existsSync(path)) continue;
    const input = streamInput(basename(path), false, () => createReadStream(path, { end: size - 1 }));
    for await (const batch of plainRecords([{ ...input, isJsonLines: true }], { maxLineBytes: 2 ** 28 })) {
      yield batch.filter(
        ({ value }) => value && (run === undefined || run === (valueAt(value, ["run"]) ?? DEFAULT_RUN)),
      );
    }
  }
}

const settings = resolveSettings(config);
const builder = new ReportBuilder({ ...settings, plan: { ...settings.plan, rubrics } }, false, undefined);
let rejected = 0;
const listener = { onGroup: builder.add.bind(builder), onRejected: () => rejected++ };
const notes = await readScored(records(), new RowReader(settings.plan), listener, settings.group.size);
if (isPart) notes.push("This is the recent part of the record. rollscore report FOLDER covers all of it.");
if (leftOut > 0) notes.push(`The disk was slow or full, so the record lacks ${counted(leftOut, "rollout")}.`);
const source = {
  files: [run === undefined ? "Recent rollouts" : `Recent rollouts of ${run}`],
  file_count: 1,
  rejected,
  notes,
};
parentPort?.postMessage(builder.rollouts === 0 ? undefined : new TextEncoder().encode(pageOf(builder.report(source))));
