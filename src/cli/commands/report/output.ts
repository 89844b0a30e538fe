// Where a report goes.

import { type Stats, statSync } from "node:fs";
import { isatty } from "node:tty";
import { ListFile } from "../../../io/write/list-file.js";
import { outputFile, Sink } from "../../../io/write/sink.js";
import { WholeFile } from "../../../io/write/whole-file.js";
import type { Comparison } from "../../../report/audit/against.js";
import { pageOf } from "../../../report/html.js";
import type { List } from "../../../report/lists.js";
import { CHANGE_COLUMNS, changeList, PROMPT_COLUMNS, PromptList } from "../../../report/lists.js";
import type { Report } from "../../../report/shape.js";
import { ConfigError } from "../../../util/errors.js";
import { print } from "../../terminal.js";
import type { ReportFlags } from "./flags.js";

/** Such a name is a slip, which would replace a run with its report. */
const DATA_FILE = /\.(?:jsonl|ndjson|csv|tsv|parquet|pq|arrows?|feather|ipc|gz|zst)$/i;

export class ReportOutput {
  readonly rejects: Sink | undefined;
  readonly #path: string | undefined;
  readonly #json: boolean;
  readonly #file: WholeFile | undefined;

  constructor({ output, json = false, rejects }: ReportFlags, inUse: Stats[]) {
    const path = output === "-" ? undefined : output;
    this.#path = path;
    this.#json = json;
    if (path !== undefined && DATA_FILE.test(path))
      throw new ConfigError(`cannot write ${path}: name an .html or a .json file`);
    this.rejects =
      rejects === undefined ? undefined : new Sink(rejects, outputFile(rejects, inUse), { mayClose: false });
    if (rejects !== undefined) inUse.push(statSync(rejects));
    this.#file = path === undefined ? undefined : new WholeFile(path, inUse);
  }

  /** Returns what the summary says of it. */
  async write(report: Report): Promise<string | undefined> {
    const path = this.#path;
    if (path === undefined || this.#file === undefined) {
      if (!this.#json && isatty(1)) return "Add -o page.html for the page, with its charts and examples.";
      await print(this.#json ? JSON.stringify(report) : pageOf(report));
      return undefined;
    }
    const isPage = /\.html?$/i.test(path) || !(this.#json || /\.json$/i.test(path));
    this.#file.write(`${isPage ? pageOf(report) : JSON.stringify(report)}\n`);
    await this.#file.close();
    if (isPage && this.#json) await print(JSON.stringify(report));
    return `Wrote ${path}.`;
  }
}

export async function openLists(
  flags: ReportFlags,
  comparison: Comparison | undefined,
  inUse: Stats[],
): Promise<List[]> {
  const { prompts, changes } = flags;
  const lists: List[] = [];
  if (prompts !== undefined) lists.push(new PromptList(await ListFile.open(prompts, PROMPT_COLUMNS, inUse)));
  if (changes !== undefined && comparison !== undefined) {
    lists.push(changeList(await ListFile.open(changes, CHANGE_COLUMNS, inUse), comparison));
  }
  return lists;
}
