// JSON Lines whose long texts travel as they are, since escaping them is most of what a Python client would spend.
// Each text stands before its record's line, as `@FIELD BYTES`, a newline and those bytes:
//
//     @completion 9
//     \boxed{7}{"completion":null,"reference":"7"}
//
// It takes the place of the field, or where that is a list of messages, of the last one's content.

import { decode, NEWLINE } from "../../util/bytes.js";
import { RecordError } from "../../util/errors.js";
import { isObject, type Json, parseJson, setKey, stringifyJson } from "../../util/json.js";

const AT = 64;
const HEAD = /^@(\w{1,64}) (\d{1,9})\n/;
const LONGEST_HEAD = 76;
const MAX_TEXTS = 64;

interface RawText {
  field: string;
  start: number;
  end: number;
}

export function hasRawTexts(bytes: Buffer, start: number): boolean {
  return bytes[start] === AT;
}

/** Those of the record that begins at `start`. Its JSON begins where the last one ends. */
export function rawTextsAt(bytes: Buffer, start: number, limit: number): RawText[] {
  const texts: RawText[] = [];
  for (let at = start; at < limit && hasRawTexts(bytes, at); ) {
    const headEnd = Math.min(bytes.indexOf(NEWLINE, at) + 1, at + LONGEST_HEAD);
    const [, field, length] = HEAD.exec(bytes.toString("latin1", at, headEnd)) ?? [];
    at = headEnd + Number(length);
    if (field === undefined || at > limit)
      throw new RecordError("expected @FIELD BYTES on a line, and then that many bytes");
    if (texts.push({ field, start: headEnd, end: at }) > MAX_TEXTS)
      throw new RangeError(`a record may have ${MAX_TEXTS} raw texts`);
  }
  return texts;
}

/** `readJson` parses a part of the bytes. */
export function readWithRawTexts(
  bytes: Buffer,
  start: number,
  end: number,
  readJson: (start: number, end: number) => Json,
): Json {
  const texts = rawTextsAt(bytes, start, end);
  const record = readJson(texts.at(-1)?.end ?? start, end);
  if (!isObject(record)) return record;
  for (const { field, start, end } of texts) {
    const [given, text] = [record[field], decode(bytes.subarray(start, end))];
    const message = Array.isArray(given) ? given.at(-1) : undefined;
    if (isObject(message)) message.content = text;
    else setKey(record, field, text);
  }
  return record;
}

/** The record as plain JSON, with all else spelt as it came. Of a key that is there twice, readers take the later. */
export function jsonWithRawTexts(bytes: Buffer, start: number, end: number): string {
  const texts = rawTextsAt(bytes, start, end);
  const json = bytes.toString(undefined, texts.at(-1)?.end, end).trim();
  const record = readWithRawTexts(bytes, start, end, () => parseJson(json));
  if (!isObject(record)) return json;
  const own = json.slice(1, -1).trim();
  const added = texts.map(({ field }) => `"${field}":${stringifyJson(record[field])}`);
  return `{${[...(own === "" ? [] : [own]), ...added].join()}}`;
}
