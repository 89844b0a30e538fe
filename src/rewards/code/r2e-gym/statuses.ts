// Tests' statuses, by the names that R2E-Gym gives them: pytest's, without the file, joined by dots.
import { stripVTControlCharacters } from "node:util";
import { RewardError } from "../../../model/reward-error.js";
import { isObject, type Json, jsonOrText, kindOf } from "../../../util/json.js";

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
  return new Map(entries.map(([name, status]) => [withoutMessage(stripVTControlCharacters(name)), `${status}`]));
}

/** Also by pytest's own names. A test that is listed twice has the worse status, so a forged line cannot hide a real one. */
export function reportedStatuses(output: string): Statuses | undefined {
  const start = output.indexOf(HEADING);
  if (start < 0) return undefined;
  const statuses: Statuses = new Map();
  for (const line of stripVTControlCharacters(output.slice(start)).split("\n")) {
    const [status = ""] = line.split(" ", 1);
    if (!STATUSES.includes(status)) continue;
    const id = withoutMessage(line.slice(status.length).trim());
    for (const name of namesOf(id)) {
      if (STATUSES.indexOf(status) > STATUSES.indexOf(statuses.get(name) ?? "")) statuses.set(name, status);
    }
  }
  return statuses;
}

/** Whether each test that passed in the summary passed for the guard too, which has pytest's own names. */
export function isVouchedFor(statuses: Statuses, passed: string[], failed: string[]): boolean {
  const [passes, failures] = [passed, failed].map(
    (ids) => new Set(ids.flatMap((id) => namesOf(id).slice(1).map(start))),
  );
  const isTrue = (name: string): boolean => name.includes("::") || (passes?.has(name) === true && !failures?.has(name));
  return [...statuses].every(([name, status]) => status !== "PASSED" || isTrue(start(name)));
}

/** A report cuts a long name. */
function start(name: string): string {
  return name.slice(0, 200);
}

/** pytest's own, and R2E-Gym's, which is cut even inside its brackets. */
function namesOf(id: string): string[] {
  const dotted = id.split("::").slice(1).join(".");
  return [id, dotted, dotted.split(" - ", 1)[0] as string];
}

function withoutMessage(line: string): string {
  const [bracket, dash] = [line.indexOf("["), line.indexOf(" - ")];
  if (dash < 0) return line;
  if (bracket < 0 || dash < bracket) return line.slice(0, dash);
  const end = line.indexOf("] - ");
  return end < 0 ? line : line.slice(0, end + 1);
}
