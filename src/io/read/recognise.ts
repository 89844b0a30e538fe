// Tells a format from how its bytes begin. It waits for no more of a pipe than it needs.

import type { FieldMap } from "../../model/plan.js";
import { NEWLINE, RETURN } from "../../util/bytes.js";
import { isObject, jsonOrText } from "../../util/json.js";
import type { Header } from "../text/csv-batches.js";
import type { ByteReader } from "./readers.js";

const WRAPPERS = ["gzip", "zstd", "utf-16le", "utf-16be"] as const;
export type Wrapper = (typeof WRAPPERS)[number];

/** In hexadecimal. Those that cannot be read are here too: one error serves better than a rejection for each line. */
const SIGNATURES = [
  [/^1f8b/, "gzip"],
  [/^(28b52ffd|5.2a4d18)/, "zstd"],
  [/^50415231/, "Parquet"],
  [/^4152524f5731/, "Feather"],
  [/^ffffffff/, "Arrow"],
  [/^(fffe0000|0000feff)/, "UTF-32"],
  [/^fffe/, "utf-16le"],
  [/^feff/, "utf-16be"],
  [/^504b0304/, "a zip archive, such as an Excel workbook or a PyTorch file"],
  [/^425a683.314159/, "bzip2"],
  [/^fd377a585a00/, "xz"],
  [/^04224d18/, "lz4"],
  [/^46454131/, "Feather version 1"],
  [/^50415245/, "encrypted Parquet"],
  [/^800[2-5]/, "a Python pickle"],
] as const;
type Signature = (typeof SIGNATURES)[number][1];

export type JsonText = { format: "list" | "objects"; newline: number };
type TextFormat =
  { format: "lines" } | JsonText | { format: "csv"; header: Header; firstLine: number; newline: number };

const SIGNATURE_BYTES = 8;
const STEP_BYTES = 4096;
/** How far a header is looked for. */
const [MAX_HEAD_BYTES, MAX_TITLE_LINES] = [2 ** 20, 20];
const BYTE_ORDER_MARK = "\u00ef\u00bb\u00bf";

/** A reader whose first bytes can be looked at and still be read. */
export class Lookahead implements ByteReader {
  head = Buffer.alloc(0);
  readonly #reader: ByteReader;

  constructor(reader: ByteReader) {
    this.#reader = reader;
  }

  /** Adds to `head`, and tells whether there was anything to add. */
  async more(): Promise<boolean> {
    const chunk = Buffer.allocUnsafe(Math.max(STEP_BYTES, this.head.length));
    const length = await this.#reader.read(chunk);
    this.head = Buffer.concat([this.head, chunk.subarray(0, length)]);
    return length > 0;
  }

  read(into: Uint8Array): Promise<number> {
    if (this.head.length === 0) return this.#reader.read(into);
    const length = this.head.copy(into);
    this.head = this.head.subarray(length);
    return Promise.resolve(length);
  }

  close(): Promise<void> {
    return this.#reader.close();
  }
}

export function signatureOf(head: Buffer): Signature | undefined {
  const start = head.toString("hex", 0, SIGNATURE_BYTES);
  return SIGNATURES.find(([signature]) => signature.test(start))?.[1];
}

export function isWrapper(signature: Signature | undefined): signature is Wrapper {
  return WRAPPERS.some((wrapper) => wrapper === signature);
}

/** Nothing stands for text in UTF-8. */
export async function signatureIn(reader: Lookahead): Promise<Signature | undefined> {
  while (reader.head.length < SIGNATURE_BYTES && !reader.head.includes(NEWLINE) && (await reader.more()));
  return signatureOf(reader.head);
}

/** Leaves the reader past any byte-order mark, and for CSV at its header. What is nothing else is JSON Lines. */
export async function textFormatIn(reader: Lookahead, map: FieldMap): Promise<TextFormat> {
  const more = async (): Promise<boolean> => reader.head.length < MAX_HEAD_BYTES && reader.more();
  if (reader.head.toString("latin1", 0, 3) === BYTE_ORDER_MARK) reader.head = reader.head.subarray(3);
  while (/^\s*(?:\{[ \t\r]*|\{[ \t\r]*\n[ \t]*|\[\s*)?$/.test(reader.head.toString("latin1")) && (await more()));
  const start = reader.head.toString("latin1");
  if (/^\s*\{[ \t\r]*\n[ \t]*"/.test(start)) return { format: "objects", newline: NEWLINE };
  if (/^\{[^\n]*\}\r\{/.test(start)) return { format: "objects", newline: RETURN };
  if (/^\s*\[\s*[{\]]/.test(start)) return { format: "list", newline: NEWLINE };
  if (/^\s*(?:\{|$)/.test(start)) return { format: "lines" };
  if (start.startsWith("ustar", 257)) throw new Error("it is a tar archive; unpack it first");

  while (!/\n|\r./s.test(reader.head.toString("latin1")) && (await more()));
  const newline = /^[^\n\r]*\r[^\n]/.test(reader.head.toString("latin1")) ? RETURN : NEWLINE;
  const { headerIn, isRowOf, opensCell } = await import("../text/csv-batches.js");
  // A progress bar ends its lines with returns, and then no other may ever come.
  const jsonFollowsBar = (): boolean => newline === RETURN && /\n\{"[^"]/.test(reader.head.toString("latin1"));
  let found: { header: Header; firstLine: number; at: number; rows: number; others: number } | undefined;
  for (let at = 0, line = 1, titles = 0; ; line++) {
    const seeksHeader = titles <= MAX_TITLE_LINES && !found?.header.conclusive;
    // A log line can look like a header, so one counts only once rows bear it out.
    if (!seeksHeader && (found === undefined || found.rows >= Math.max(found.others, 1))) break;
    while (!reader.head.includes(newline, at) && !jsonFollowsBar() && (await more()));
    if (at >= reader.head.length) break;
    const isWhole = reader.head.includes(newline, at);
    if (!isWhole && jsonFollowsBar()) return { format: "lines" };
    const end = isWhole ? reader.head.indexOf(newline, at) : reader.head.length;
    const text = reader.head.toString(undefined, at, end).replace(/\r$/, "");
    const start = at;
    at = end + 1;
    if (text.trim() === "") continue;
    titles++;
    const rival = found?.header.certain ? found.header : undefined;
    const isRow = found !== undefined && isRowOf(found.header, text);
    // A program may print something before its first rollout. Under a header, JSON may also be a row's first cell.
    const opensObject = /^\s*\{\s*"/.test(text);
    const isTooLong = !isWhole && end >= MAX_HEAD_BYTES && found?.rows === 0;
    const isRecord = opensObject && (isTooLong || (!text.endsWith("\t") && isObject(jsonOrText(text))));
    if (rival === undefined ? opensObject : isRecord) return { format: "lines" };
    // The lines of a quoted cell may hold anything.
    if (rival !== undefined && opensCell(text, rival)) break;
    if (found !== undefined) found[isRow ? "rows" : "others"]++;
    // The rest of a line of JSON that lost its start is no header, whatever words it has.
    const mayBeHeader = seeksHeader && !opensObject && /[^\s,;]/.test(text) && !text.endsWith("}");
    const header = mayBeHeader ? headerIn(text, map) : undefined;
    const isBetter = header?.certain && header.fields > (rival?.fields ?? 0);
    if (header !== undefined && (isBetter || found === undefined)) {
      found = { header, firstLine: line, at: start, rows: 0, others: 0 };
    }
  }
  if (found === undefined) return { format: "lines" };
  reader.head = reader.head.subarray(found.at);
  return { format: "csv", header: found.header, firstLine: found.firstLine, newline };
}
