// Reads the rows of an Arrow record batch as the records that JSON Lines would have given.
import { DataType, RecordBatchReader, util, Vector } from "apache-arrow";
import type { ArrowLayout } from "../core/batch.js";
import { messageOf, RecordError } from "../core/errors.js";
import { type Json, type JsonObject, MAX_NESTING } from "../core/json.js";
import type { Records } from "./parse-requests.js";

export function arrowRecords(bytes: Uint8Array, { messages, firstRow }: ArrowLayout, maxBytes: number): Records {
  let columns: [name: string, values: Vector][] | undefined;
  const open = (): [string, Vector][] => {
    const [batch] = RecordBatchReader.from(messages.map(([start, end]) => bytes.subarray(start, end))).readAll();
    return batch?.schema.fields.map(({ name }, index) => [name, batch.getChildAt(index) as Vector]) ?? [];
  };
  return {
    read(index) {
      try {
        columns ??= open();
        const row = new Row(maxBytes);
        return row.object(columns, firstRow + index, 0);
      } catch (error) {
        throw error instanceof TooLarge ? error : new RecordError(`not valid Arrow: ${messageOf(error)}`);
      }
    },
    text: () => undefined,
  };
}

class TooLarge extends RangeError {}

/** One row on its way to plain values. A few bytes of Arrow can stand for billions of them, so it counts. */
class Row {
  readonly #maxBytes: number;
  #bytes = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  object(columns: [name: string, values: Vector][], index: number, depth: number): JsonObject {
    return Object.fromEntries(columns.map(([name, values]) => [name, this.#value(values, index, depth + 1)]));
  }

  #value(values: Vector, index: number, depth: number): Json {
    if (depth > MAX_NESTING) throw new TooLarge(`nested more than ${MAX_NESTING} levels deep`);
    this.#count(8);
    const value = values.get(index);
    if (value === null || value === undefined) return null;
    const type: DataType = DataType.isDictionary(values.type) ? values.type.dictionary : values.type;
    if (DataType.isStruct(values.type)) {
      const children = type.children.map(({ name }, at): [string, Vector] => [name, values.getChildAt(at) as Vector]);
      return this.object(children, index, depth);
    }
    if (DataType.isMap(type)) {
      return Object.fromEntries([...value].map(([key, item]) => [String(key), this.#scalar(item, depth)]));
    }
    if (DataType.isDecimal(type)) return decimal(util.bigNumToString(value), type.scale);
    return this.#scalar(value, depth);
  }

  #scalar(value: unknown, depth: number): Json {
    if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : value;
    if (typeof value === "string") this.#count(value.length);
    if (typeof value !== "object" || value === null) return (value ?? null) as Json;
    if (value instanceof Uint8Array) return this.#scalar(Buffer.from(value).toString(), depth);
    if (value instanceof Vector) {
      const items: Vector = value;
      this.#count(items.length);
      return Array.from({ length: items.length }, (_, at) => this.#value(items, at, depth + 1));
    }
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.#scalar(item, depth + 1)]));
  }

  #count(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes > this.#maxBytes) throw new TooLarge(`the row holds more than ${this.#maxBytes} bytes`);
  }
}

/** As text, which keeps every digit. */
function decimal(unscaled: string, scale: number): string {
  if (scale <= 0) return unscaled + "0".repeat(Math.min(-scale, 100));
  const digits = unscaled.replace("-", "").padStart(Math.min(scale, 100) + 1, "0");
  return `${unscaled.startsWith("-") ? "-" : ""}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}
