// Reads the rows of an Arrow record batch as the records that JSON Lines would have given.
import { type Data, DataType, type Map_, MapRow, Precision, RecordBatchReader, Vector } from "apache-arrow";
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
    if (value instanceof MapRow) return this.#map(values, index, depth);
    if (value instanceof Vector) {
      this.#count(value.length);
      return Array.from({ length: value.length }, (_, at) => this.#value(value, at, depth + 1));
    }
    if (DataType.isDecimal(type)) return decimal(value, type.scale);
    if (DataType.isFloat(type) && type.precision === Precision.SINGLE) return shortest(value);
    return this.#scalar(value, type);
  }

  #map({ data: [data] }: Vector, index: number, depth: number): JsonObject {
    const { valueOffsets, children } = data as Data<Map_>;
    const pairs = new Vector(children).slice(valueOffsets[index], valueOffsets[index + 1]);
    this.#count(pairs.length);
    const side = (child: number, at: number): Json => this.#value(pairs.getChildAt(child) as Vector, at, depth + 1);
    return Object.fromEntries(Array.from({ length: pairs.length }, (_, at) => [String(side(0, at)), side(1, at)]));
  }

  #scalar(value: unknown, type: DataType): Json {
    if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : value;
    if (typeof value === "number" || typeof value === "boolean") return value;
    if (typeof value !== "string" && !(value instanceof Uint8Array)) throw new Error(`the type ${type} cannot be read`);
    this.#count(value.length);
    return typeof value === "string" ? value : Buffer.from(value).toString();
  }

  #count(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes > this.#maxBytes) throw new TooLarge(`the row holds more than ${this.#maxBytes} bytes`);
  }
}

/** As text, which keeps every digit. */
function decimal(words: Uint32Array, scale: number): string {
  const bits = Array.from(words).reduceRight((high, word) => (high << 32n) | BigInt(word), 0n);
  const unscaled = String(BigInt.asIntN(32 * words.length, bits));
  if (scale <= 0) return unscaled + "0".repeat(Math.min(-scale, 100));
  const digits = unscaled.replace("-", "").padStart(Math.min(scale, 100) + 1, "0");
  return `${unscaled.startsWith("-") ? "-" : ""}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** The number that a 32-bit float was written for: 0.1, not 0.10000000149. */
function shortest(value: number): number {
  for (let digits = 1; digits < 9; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) return rounded;
  }
  return value;
}
