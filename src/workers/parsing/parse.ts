import { batchRecords } from "../../io/read/batch-records.js";
import type { Lines } from "../../model/batch.js";
import type { Plan } from "../../model/plan.js";
import { parseLines } from "./parse-lines.js";
import { parseRecords } from "./parse-records.js";
import { parseRequests } from "./parse-requests.js";
import type { Parsing } from "./parsing.js";

/** How to read a batch. */
export async function parserFor({ bytes, layout, requests }: Lines, plan: Plan): Promise<(parsing: Parsing) => void> {
  if (layout === undefined) return parseLines;
  const records = await batchRecords(bytes, layout, plan);
  return (parsing) => (requests ? parseRequests(parsing, requests, records) : parseRecords(parsing, records));
}
