import type { Lines } from "../core/batch.js";
import { parseLines } from "./parse-lines.js";
import { jsonRecords, parseRequests } from "./parse-requests.js";
import type { Parsing } from "./parsing.js";

/** How to read a batch. Arrow is loaded only when it is met, since that takes longer than a small run. */
export async function parserFor({ bytes, requests }: Lines): Promise<(parsing: Parsing) => void> {
  if (requests === undefined) return parseLines;
  const { layout } = requests;
  if (layout.format === "json") return (parsing) => parseRequests(parsing, requests, jsonRecords(bytes, layout.ends));
  const { arrowRecords } = await import("./arrow-records.js");
  return (parsing) => parseRequests(parsing, requests, arrowRecords(bytes, layout, parsing.rules.plan.maxLineBytes));
}
