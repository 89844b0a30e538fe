// Reads a row of CSV as the record that JSON Lines would have given. A cell's type follows from its column's name and
// its own text, never from other rows, so batching cannot change it.
import Papa from "papaparse";
import { columnKeys } from "../core/columns.js";
import { clip, RecordError } from "../core/errors.js";
import { type FieldMap, type FieldName, fieldsByKey } from "../core/fields.js";
import { type Json, type JsonObject, parseJson, setKey } from "../core/json.js";
import type { CsvLayout } from "../core/layout.js";
import { isMessage } from "../core/messages.js";
import { parseLiteral } from "../core/python-literal.js";

type Typing = (cell: string) => Json;

/** As programs write numbers. 007 and 1e5 are more likely to be names. */
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]\d+)?$/;
const BOOLEAN = /^(?:true|false)$/i;
/** A list or an object that opens with a text or with more of either. `[1, 2]` as a reference is an interval. */
const STRUCTURED = /^[[{][\s[{]*["']/;
const MESSAGES = /^\[\s*\{\s*(["'])(?:role|content)\1\s*:/;

export function csvParser({ header, delimiter }: CsvLayout, map: FieldMap): (text: string) => JsonObject {
  const split = cellSplitter(delimiter);
  const fields = fieldsByKey(map);
  const keys = columnKeys(header, map);
  const typings = keys.map((key) => (key === undefined ? anyValue : typingOf(key, fields.get(key), map)));
  const needed = keys.findLastIndex((key) => key !== undefined) + 1;
  return (text) => {
    const cells = split(text);
    if (cells.length < needed || cells.some((cell, at) => at >= needed && cell.trim() !== "")) {
      const advice = cells.length < needed ? "" : `; put quotes round a cell that holds ${JSON.stringify(delimiter)}`;
      throw new RecordError(`the row has ${cells.length} cells, but the header has ${needed}${advice}`);
    }
    const record: JsonObject = {};
    for (let at = 0; at < needed; at++) {
      const key = keys[at];
      if (key !== undefined) setKey(record, key, (typings[at] as Typing)(cells[at] as string));
    }
    return record;
  };
}

/** Splits one whole row. */
export function cellSplitter(delimiter: string): (text: string) => string[] {
  const parser = new Papa.Parser({ delimiter, newline: "\n" });
  return (text) => {
    const { data, errors }: Papa.ParseResult<string[]> = parser.parse(text, 0, false);
    if (errors.length === 0 && data.length <= 1) return data[0] ?? [];
    const lines = text.split("\n").length;
    const fault = errors[0]?.code === "MissingQuotes" ? "a quoted cell never ends" : "a quote in a cell is not doubled";
    throw new RecordError(`not valid CSV: ${fault}${lines > 1 ? `, in a row that takes up ${lines} lines` : ""}`);
  };
}

function typingOf(key: string, field: FieldName | undefined, map: FieldMap): Typing {
  switch (field) {
    case "id":
    case "group":
    case "task":
      return (cell) => (cell === "" ? null : cell.trim());
    case "prompt":
      return (cell) => (cell === "" ? null : turns(cell));
    case "completion":
      if (key === "completions" || key === "responses") return (cell) => listOfCompletions(key, cell);
      // An empty completion is a wrong one, and leaving it out would raise its group's mean.
      return turns;
    case "reference":
      return key === "label" && map.reference === undefined ? verdictOrReference : reference;
    default:
      return anyValue;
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

function reference(cell: string): Json {
  if (cell === "") return null;
  return STRUCTURED.test(cell) ? (parseLiteral(cell) ?? cell) : cell;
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
  return /^[[{]/.test(text) ? (parseLiteral(text) ?? cell) : cell;
}
