// Parquet's values, as those that the same table gives in Arrow.

import type { DecodedArray, ParquetParsers, SchemaElement } from "hyparquet";
import { convert, DEFAULT_PARSERS } from "hyparquet/src/convert.js";
import type { ColumnDecoder } from "hyparquet/src/types.js";
import { asBuffer, decode } from "../../util/bytes.js";
import { jsonOrText } from "../../util/json.js";
import { decimalText, narrowed, shortestFloat, signedInteger } from "../read/numbers.js";

export interface Decoding {
  options: Pick<ColumnDecoder, "element" | "parsers" | "utf8">;
  dictionary(entries: DecodedArray, decoder: ColumnDecoder): DecodedArray;
  /** Finishes what hyparquet gave for a page. */
  values(data: DecodedArray): unknown[];
}

const DAY_MS = 86_400_000;

export const PARSERS: ParquetParsers = {
  ...DEFAULT_PARSERS,
  timestampFromMilliseconds: (count) => Number(count),
  timestampFromMicroseconds: (count) => Number(count / 1000n),
  timestampFromNanoseconds: (count) => Number(count / 1_000_000n),
  dateFromDays: (days) => days * DAY_MS,
  stringFromBytes: (bytes) => bytes && decode(bytes),
  jsonFromBytes: (bytes) => bytes && jsonOrText(decode(bytes)),
};

export function decodingOf(element: SchemaElement): Decoding {
  const { converted_type: converted, logical_type: logical, type } = element;
  const scale =
    logical?.type === "DECIMAL" ? logical.scale : converted === "DECIMAL" ? (element.scale ?? 0) : undefined;
  const finish = (value: unknown): unknown => {
    if (value === undefined) throw new Error(`the dictionary of ${element.name} lacks an entry`);
    if (value === null || typeof value === "string") return value;
    if (scale !== undefined) {
      return decimalText(value instanceof Uint8Array ? signedInteger(value) : BigInt(value as bigint | number), scale);
    }
    if (typeof value === "bigint") return narrowed(value);
    if (value instanceof Uint8Array) return asBuffer(value).toString();
    return type === "FLOAT" ? shortestFloat(value as number) : value;
  };
  // hyparquet would round a decimal to a float, so it is not told of one.
  const told = scale === undefined ? element : { ...element, converted_type: undefined, logical_type: undefined };
  return {
    options: { element: told, parsers: PARSERS, utf8: false },
    // Bytes become text once for each entry, and not once for each row that has it.
    dictionary: (entries, decoder) =>
      Array.from<unknown, unknown>(convert(entries, decoder), (entry) =>
        entry instanceof Uint8Array ? finish(entry) : entry,
      ),
    values: (data) => Array.from<unknown, unknown>(data, finish),
  };
}
