// Reads a row of CSV as the record that JSON Lines would have given. A cell's type follows from its column's name and
// its own text, never from other rows, so batching cannot change it.
import Papa from "papaparse";
import type { CsvLayout, Dialect } from "../../model/layout.js";
import { isMessage } from "../../model/messages.js";
import type { FieldMap, FieldName } from "../../model/plan.js";
import { columnKeys } from "../../records/columns.js";
import { fieldsByKey, MISSING_AS_TEXT } from "../../records/fields.js";
import { clip, RecordError } from "../../util/errors.js";
import { type Json, type JsonObject, parseJson, setKey } from "../../util/json.js";
import { parseLiteral } from "../../util/python-literal.js";

type Typing = (cell: string) => Json;

/** As programs write numbers. 007 and 1e5 are more likely to be names. */
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]\d+)?$/;
const LOCAL_NUMBER = /^-?(?:\d+,\d+|[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?)$/;
const THOUSANDS = /^-?[1-9]\d{0,2},\d{3}$/;
/** How pandas saves a whole number, once its column has had a gap or a fraction. */
const WHOLE_FLOAT = /^-?(?:0|[1-9]\d*)\.0$/;
/** CSV has no null, so these stand for one. In other formats they are text that somebody meant. */
const MISSING_CELL = /^(?:|NaN|NAN|[nN]\/[aA])$/;
const TOTAL = /^(?:(?:grand |sub)?totals?|sum|average|mean):?$/i;
const BOOLEAN = /^(?:true|false)$/i;
/** A list or an object that opens with a text or with more of either. `[1, 2]` as a reference is an interval. */
const STRUCTURED = /^[[{](?:[\s[{]|array\(|np\.str_\()*["']/;
const NUMPY = /[:,[]\s*(?:array\(\[|np\.\w+\()/;
const MESSAGES = /^\[\s*\{\s*(["'])(?:role|content)\1\s*:/;

export function csvParser(layout: CsvLayout, map: FieldMap): (text: string) => JsonObject {
  const { header, delimiter } = layout;
  const split = cellSplitter(layout);
  const fields = fieldsByKey(map);
  const keys = columnKeys(header, map);
  const typings = keys.map((key) => (key === undefined ? anyValue : typingOf(key, fields.get(key), map)));
  const needed = keys.findLastIndex((key) => key !== undefined) + 1;
  const columnsOf = (...wanted: FieldName[]): number[] =>
    keys.flatMap((key, at) => (wanted.some((field) => key !== undefined && fields.get(key) === field) ? [at] : []));
  const [references, content] = [columnsOf("reference"), columnsOf("group", "prompt", "completion")];
  return (text) => {
    const cells = split(text);
    if (cells.length < needed || cells.some((cell, at) => at >= needed && cell.trim() !== "")) {
      const advice = cells.length < needed ? "" : `; put quotes round a cell that holds ${JSON.stringify(delimiter)}`;
      throw new RecordError(`the row has ${cells.length} cells, but the header has ${needed}${advice}`);
    }
    if (content.length > 1 && content.every((at) => cells[at] === "" || (at === 0 && TOTAL.test(cells[0] ?? "")))) {
      throw new RecordError("the row has no group, prompt or completion, like a row of totals");
    }
    if (delimiter === ";") for (const at of references) refuseLocalNumber(cells[at] as string);
    const record: JsonObject = {};
    for (let at = 0; at < needed; at++) {
      const key = keys[at];
      if (key !== undefined) setKey(record, key, (typings[at] as Typing)(cells[at] as string));
    }
    return record;
  };
}

/** Splits one whole row. */
export function cellSplitter({ delimiter, padded }: Dialect): (text: string) => string[] {
  const parser = new Papa.Parser({ delimiter, newline: "\n" });
  const padding = new RegExp(`(^|[${delimiter}]) *("[^"]*(?:""[^"]*)*")?`, "g");
  return (text) => {
    const row = padded ? text.replace(padding, "$1$2") : text;
    const { data, errors }: Papa.ParseResult<string[]> = parser.parse(row, 0, false);
    if (errors.length === 0 && data.length <= 1) return data[0] ?? [];
    // Many writers of TSV never quote, and text after a closing quote shows that this is one. A quote that never
    // closes shows nothing: the file may have been cut short.
    if (delimiter === "\t" && errors[0]?.code === "InvalidQuotes" && !/[\r\n]/.test(row)) return row.split("\t");
    const lines = text.split("\n").length;
    const fault = errors[0]?.code === "MissingQuotes" ? "a quoted cell never ends" : "a quote in a cell is not doubled";
    throw new RecordError(`not valid CSV: ${fault}${lines > 1 ? `, in a row that takes up ${lines} lines` : ""}`);
  };
}

/** Semicolons often mean that a spreadsheet has written numbers in its user's own way. */
function refuseLocalNumber(cell: string): void {
  if (!LOCAL_NUMBER.test(cell) || THOUSANDS.test(cell)) return;
  const plain = cell.replaceAll(".", "").replace(",", ".");
  const advice = `write ${plain} if that is the number, or save the file with commas between cells`;
  throw new RecordError(`the reference ${cell} may have a decimal comma or points between thousands; ${advice}`);
}

function typingOf(key: string, field: FieldName | undefined, map: FieldMap): Typing {
  if (Object.values(map).some((path) => path?.startsWith(`${key}.`))) return anyValue;
  switch (field) {
    case "group":
      return (cell) => (isMissing(cell) ? null : withoutPoint(cell.trim()));
    case "id":
    case "task":
      return (cell) => (cell === "" ? null : withoutPoint(cell.trim()));
    case "prompt":
      return (cell) => (cell === "" ? null : turns(cell));
    case "completion":
      if (key === "completions" || key === "responses") return (cell) => listOfCompletions(key, cell);
      // An empty completion is a wrong one, and leaving it out would raise its group's mean.
      return turns;
    case "reference":
      return key === "label" && map.reference === undefined ? verdictOrReference : reference;
    case undefined:
      return anyValue;
    default:
      return (cell) => (isMissing(cell) ? null : anyValue(cell));
  }
}

function turns(cell: string): Json {
  if (!cell.startsWith("[") || !STRUCTURED.test(cell)) return cell;
  const value = parseLiteral(cell);
  if (Array.isArray(value) && value.every((item) => isMessage(item) && item.role !== undefined)) return value;
  if (value !== undefined || !MESSAGES.test(cell) || !cell.endsWith("]")) return cell;
  throw new RecordError(`a cell seems to hold chat messages, but is neither JSON nor Python: ${clip(cell, 60)}`);
}

function listOfCompletions(key: string, cell: string): Json {
  if (!STRUCTURED.test(cell)) return cell;
  const list = parseLiteral(cell);
  if (list !== undefined) return list;
  throw new RecordError(`"${key}" seems to hold a list, but is neither JSON nor Python: ${clip(cell, 60)}`);
}

function isMissing(cell: string): boolean {
  const text = cell.trim();
  return MISSING_CELL.test(text) || MISSING_AS_TEXT.test(text);
}

function reference(cell: string): Json {
  if (isMissing(cell)) return null;
  return STRUCTURED.test(cell) ? literalOrText(cell) : withoutPoint(cell);
}

function withoutPoint(cell: string): string {
  return WHOLE_FLOAT.test(cell) ? cell.slice(0, -2) : cell;
}

function literalOrText(cell: string): Json {
  const value = parseLiteral(cell.trim());
  if (value !== undefined || !STRUCTURED.test(cell) || !NUMPY.test(cell)) return value ?? cell;
  throw new RecordError(
    `a cell holds NumPy values that cannot be read back, or that "..." cuts short: ${clip(cell, 60)}`,
  );
}

/** A boolean `label` is never taken for the reference. */
function verdictOrReference(cell: string): Json {
  return BOOLEAN.test(cell) ? anyValue(cell) : reference(cell);
}

function anyValue(cell: string): Json {
  const text = cell.trim();
  if (text === "") return null;
  if (NUMBER.test(text)) return parseJson(text);
  if (BOOLEAN.test(text)) return text.toLowerCase() === "true";
  return /^[[{]/.test(text) ? literalOrText(cell) : cell;
}
