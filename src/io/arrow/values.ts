// Reads Arrow's columns straight from their buffers. The Arrow library's vectors are hardly faster than parsing JSON,
// check no bounds, and would cost each worker a tenth of a second to load.

import type { ArrowBody, ArrowColumn, ArrowType, Frame } from "../../model/layout.js";
import { asBuffer, decode } from "../../util/bytes.js";
import { RecordError } from "../../util/errors.js";
import { type Json, type JsonObject, jsonOrText, MAX_NESTING, setKey } from "../../util/json.js";
import { decimalText, halfFloat, narrowed, shortestFloat, signedInteger } from "../read/numbers.js";

type Read<Value = Json> = (index: number) => Value;

/** A view holds a value of up to this many bytes itself. */
const INLINE_BYTES = 12;
const VIEW_BYTES = 16;
const VALUE_BYTES = 8;

export class TooLarge extends RangeError {}

/** What one row may come to. A few bytes of Arrow can stand for billions of values, so they are counted. */
export class Allowance {
  used = 0;
  readonly #most: number;

  constructor(most: number) {
    this.#most = most;
  }

  renew(): void {
    this.used = 0;
  }

  spend(bytes: number): void {
    this.used += bytes;
    if (this.used <= this.#most) return;
    throw new TooLarge(`the row holds more than ${this.#most} bytes; raise the limit with --max-line-bytes`);
  }
}

/** A column without a key is left out. */
export function objectOf(keys: readonly (string | undefined)[], columns: readonly Read[]): Read<JsonObject> {
  return (index) => {
    const object: JsonObject = {};
    for (let at = 0; at < keys.length; at++) {
      const key = keys[at];
      if (key !== undefined) setKey(object, key, (columns[at] as Read)(index));
    }
    return object;
  };
}

/** Makes a reader for each of a body's columns. They must be asked for in order, since each takes the next buffers. */
export class ColumnReaders {
  readonly #body: ArrowBody;
  readonly #dictionaries: Frame["dictionaries"];
  readonly #allowance: Allowance;
  readonly #taken = { nodes: 0, buffers: 0, views: 0 };

  constructor(body: ArrowBody, dictionaries: Frame["dictionaries"], allowance: Allowance) {
    this.#body = body;
    this.#dictionaries = dictionaries;
    this.#allowance = allowance;
  }

  next(column: ArrowColumn, depth = 1): Read {
    if (depth >= MAX_NESTING) throw new TooLarge(`nested more than ${MAX_NESTING} levels deep`);
    const { length, nullCount } = present(this.#body.nodes[this.#taken.nodes++]);
    if (column.type.kind === "null") return () => null;
    const isValid = bits(this.#buffer());
    const stored = this.#values(column, depth);
    const value = column.isJson ? parsed(stored) : stored;
    return (index) => {
      if (index >= length) throw new Error(`the column "${column.name}" is too short`);
      return nullCount > 0 && !isValid(index) ? null : value(index);
    };
  }

  #values({ type, children }: ArrowColumn, depth: number): Read {
    const child = (column: ArrowColumn | undefined): Read => this.next(present(column), depth + 1);
    switch (type.kind) {
      case "text":
        return this.#ranges(type.width, () => this.#text(this.#buffer(), type.binary));
      case "view":
        return this.#views(type.binary);
      case "fixed-bytes":
        return evenRanges(type.width, this.#text(this.#buffer(), true));
      case "list":
        return this.#ranges(type.width, () => this.#items(child(children[0])));
      case "fixed-list":
        return evenRanges(type.size, this.#items(child(children[0])));
      case "map": {
        const entries = this.#ranges(type.width, () => this.#items(child(children[0])));
        return (index) => Object.fromEntries(entries(index).map((entry) => Object.values(entry ?? {})));
      }
      case "struct": {
        const fields = objectOf(
          children.map(({ name }) => name),
          children.map(child),
        );
        return (index) => {
          this.#allowance.spend(VALUE_BYTES * children.length);
          return fields(index);
        };
      }
      case "dictionary":
        return this.#dictionary(type, depth);
      default:
        return scalars(type, this.#buffer());
    }
  }

  #buffer(): Buffer {
    const { offset, length } = present(this.#body.buffers[this.#taken.buffers++]);
    return asBuffer(this.#body.bytes).subarray(offset, offset + length);
  }

  /** The offsets come first among the buffers, so `content` is asked for after them. */
  #ranges<Value>(width: number, content: () => (start: number, end: number) => Value): Read<Value> {
    const offsets = integers(this.#buffer(), width, true);
    const between = content();
    return (index) => between(Number(offsets(index)), Number(offsets(index + 1)));
  }

  #text(bytes: Buffer, binary: boolean): (start: number, end: number) => string {
    return (start, end) => {
      if (!(start >= 0 && start <= end && end <= bytes.length)) throw new Error("a value lies outside its buffer");
      this.#allowance.spend(end - start);
      return binary ? bytes.toString(undefined, start, end) : decode(bytes.subarray(start, end));
    };
  }

  #items(item: Read): (start: number, end: number) => Json[] {
    return (start, end) => {
      if (!(start >= 0 && start <= end)) throw new Error("a list ends before it starts");
      this.#allowance.spend(VALUE_BYTES * (end - start));
      const items: Json[] = [];
      for (let index = start; index < end; index++) items.push(item(index));
      return items;
    };
  }

  #views(binary: boolean): Read {
    const views = this.#buffer();
    const inline = this.#text(views, binary);
    const count = this.#body.viewBuffers[this.#taken.views++] ?? 0;
    const stores: (typeof inline)[] = [];
    while (stores.length < count) stores.push(this.#text(this.#buffer(), binary));
    return (index) => {
      const at = index * VIEW_BYTES;
      const length = views.readInt32LE(at);
      if (length <= INLINE_BYTES) return inline(at + 4, at + 4 + length);
      const start = views.readInt32LE(at + 12);
      return present(stores[views.readInt32LE(at + 8)])(start, start + length);
    };
  }

  #dictionary({ id, width, signed, values }: Extract<ArrowType, { kind: "dictionary" }>, depth: number): Read {
    const allowance = this.#allowance;
    const codes = integers(this.#buffer(), width, signed);
    const parts = (this.#dictionaries.get(id) ?? []).map((body) => ({
      rows: body.rows,
      read: new ColumnReaders(body, this.#dictionaries, allowance).next(values, depth + 1),
    }));
    const lookUp = (code: number): Json => {
      let rest = code;
      for (const { rows, read } of parts) {
        if (rest >= 0 && rest < rows) return read(rest);
        rest -= rows;
      }
      throw new RecordError(`not valid Arrow: the dictionary of "${values.name}" has no entry ${code}`);
    };
    // Rows share a text, so that a long one is held once. They cannot share a list, which a reward might change.
    const texts = new Map<number, { text: string; cost: number }>();
    return (index) => {
      const code = Number(codes(index));
      const known = texts.get(code);
      if (known !== undefined) {
        allowance.spend(known.cost);
        return known.text;
      }
      const before = allowance.used;
      const value = lookUp(code);
      if (typeof value === "string") texts.set(code, { text: value, cost: allowance.used - before });
      return value;
    };
  }
}

function parsed(texts: Read): Read {
  return (index) => {
    const text = texts(index);
    return typeof text === "string" ? jsonOrText(text) : text;
  };
}

function evenRanges(size: number, between: (start: number, end: number) => Json): Read {
  return (index) => between(index * size, (index + 1) * size);
}

function scalars(type: ArrowType, bytes: Buffer): Read {
  switch (type.kind) {
    case "int":
      return integers(bytes, type.width, type.signed);
    case "instant": {
      const [counts, [times, over]] = [integers(bytes, type.width, true), type.toMs];
      return (index) => Number((BigInt(counts(index)) * BigInt(times)) / BigInt(over));
    }
    case "float":
      if (type.width === 2) return (index) => halfFloat(bytes.readUInt16LE(2 * index));
      if (type.width === 4) return (index) => shortestFloat(bytes.readFloatLE(4 * index));
      return (index) => bytes.readDoubleLE(8 * index);
    case "decimal":
      return evenRanges(type.width, (start, end) => {
        if (end > bytes.length) throw new Error("a value lies outside its buffer");
        return decimalText(signedInteger(Uint8Array.from(bytes.subarray(start, end)).reverse()), type.scale);
      });
    default:
      return bits(bytes);
  }
}

function bits(bytes: Buffer): Read<boolean> {
  return (index) => (bytes.readUInt8(Math.floor(index / 8)) & (1 << (index % 8))) !== 0;
}

function integers(bytes: Buffer, width: number, signed: boolean): Read<number | bigint> {
  if (width === 4 && signed) return (index) => bytes.readInt32LE(4 * index);
  if (width < 8) return (index) => bytes[signed ? "readIntLE" : "readUIntLE"](width * index, width);
  return (index) => {
    const at = 8 * index;
    if (bytes.readInt32LE(at + 4) === 0) return bytes.readUInt32LE(at);
    return narrowed(signed ? bytes.readBigInt64LE(at) : bytes.readBigUInt64LE(at));
  };
}

function present<Item>(item: Item | undefined): Item {
  if (item === undefined) throw new Error("a record batch lacks what its schema calls for");
  return item;
}
