// Tests' statuses, by the names that R2E-Gym gives them: pytest's, without the file, joined by dots.
import { stripVTControlCharacters } from "node:util";
import { isObject, type Json, jsonOrText, kindOf } from "../../core/json.js";
import { RewardError } from "../define.js";

/** From the best to the worst. */
const STATUSES = ["PASSED", "ERROR", "FAILED"];
const HEADING = "short test summary info";

export type Statuses = Map<string, string>;

export function expectedStatuses(given: Json | undefined): Statuses {
  const value = typeof given === "string" ? jsonOrText(given) : given;
  const refuse = (fault: string) => new RewardError("bad_reference", `the expected statuses ${fault}`);
  if (value === undefined || value === null)
    throw refuse("are in neither metadata.expected_output_json nor the reference");
  if (!isObject(value)) throw refuse(`are ${kindOf(value)}, not an object from each test to its status`);
  // Parquet gives every row the keys of all rows.
  const entries = Object.entries(value).filter(([, status]) => status !== null);
  if (entries.length === 0) throw refuse("name no test");
  const odd = entries.find(([, status]) => !STATUSES.includes(String(status)));
  if (odd !== undefined) throw refuse(`give ${odd[0]} a status that is none of ${STATUSES.join(", ")}`);
  return new Map(
    entries.map(([name, status]) => [stripVTControlCharacters(name).split(" - ")[0] as string, `${status}`]),
  );
}

/** Also by pytest's own names. A test that is listed twice has the worse status, so a forged line cannot hide a real one. */
export function reportedStatuses(output: string): Statuses | undefined {
  const start = output.indexOf(HEADING);
  if (start < 0) return undefined;
  const statuses: Statuses = new Map();
  for (const line of stripVTControlCharacters(output.slice(start)).split("\n")) {
    const [status = ""] = line.split(" ", 1);
    if (!STATUSES.includes(status)) continue;
    const [id = ""] = line.slice(status.length).trim().split(" - ", 1);
    for (const name of [id, id.split("::").slice(1).join(".")]) {
      if (STATUSES.indexOf(status) > STATUSES.indexOf(statuses.get(name) ?? "")) statuses.set(name, status);
    }
  }
  return statuses;
}
