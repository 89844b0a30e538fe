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
    const dotted = id.split("::").slice(1).join(".");
    // R2E-Gym cuts a name even inside its brackets.
    for (const name of [id, dotted, dotted.split(" - ", 1)[0] as string]) {
      if (STATUSES.indexOf(status) > STATUSES.indexOf(statuses.get(name) ?? "")) statuses.set(name, status);
    }
  }
  return statuses;
}

/** Whether pytest's XML, whose `passed` names have no class or file, has a pass for each of these that passed. */
export function isVouchedFor(statuses: Statuses, passed: string[]): boolean {
  const names = new Set(passed.map(functionOf));
  return [...statuses].every(([name, status]) => status !== "PASSED" || names.has(functionOf(name)));
}

/** The XML escapes parameters in its own way, so they are left out. */
function functionOf(name: string): string {
  return (name.split("[", 1)[0] as string).split(/::|\./).at(-1) as string;
}

function withoutMessage(line: string): string {
  const [bracket, dash] = [line.indexOf("["), line.indexOf(" - ")];
  if (dash < 0) return line;
  if (bracket < 0 || dash < bracket) return line.slice(0, dash);
  const end = line.indexOf("] - ");
  return end < 0 ? line : line.slice(0, end + 1);
}
