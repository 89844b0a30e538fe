import { hash } from "node:crypto";
import type { FileHandle } from "node:fs/promises";
import { isBlank, NEWLINE } from "../../util/bytes.js";
import { isObject, jsonOrText } from "../../util/json.js";
import { unlessGone } from "./listing.js";

const FINGERPRINT_BYTES = 4096;
const SEARCH_BYTES = 2 ** 16;

/** How far a growing file has been read. A half-written line is never taken: it waits in the file. */
export class Bookmark {
  offset = 0;
  /** The line that `offset` is in. */
  line = 1;
  #fingerprint = "";

  /** Whether a file has the bytes that were read. Size and inode cannot tell: files regrow, and inodes are reused. */
  async fits(file: FileHandle): Promise<boolean> {
    return this.offset === 0 || (await fingerprint(file, this.offset)) === this.#fingerprint;
  }

  /** Where the unread whole lines end, and whether part of another follows. */
  async wholeLines(file: FileHandle, size: number, maxLineBytes: number): Promise<{ end: number; halfLine: boolean }> {
    const end = await this.#afterLastNewline(file, size);
    if (size - end > maxLineBytes) return { end, halfLine: true };
    const rest = await bytesBetween(file, end, size);
    if (isBlank(rest, 0, rest.length)) return { end, halfLine: false };
    // No part of a JSON object is one itself, so a line that parses is whole even without its newline.
    const text = rest.toString().trim();
    return text.endsWith("}") && isObject(jsonOrText(text)) ? { end: size, halfLine: false } : { end, halfLine: true };
  }

  /** Reads on towards `end`. It gives nothing once the file has been rewritten, so that two files' bytes never join. */
  async read(file: FileHandle, into: Uint8Array, end: number): Promise<number> {
    const wanted = Math.min(into.length, end - this.offset);
    if (wanted === 0) return 0;
    const length = (await unlessGone(file.read(into, 0, wanted, this.offset)))?.bytesRead ?? 0;
    const next = await fingerprint(file, this.offset + length);
    if (!(await this.fits(file))) return 0;
    this.offset += length;
    this.#fingerprint = next;
    const bytes = Buffer.from(into.buffer, into.byteOffset, length);
    for (let at = bytes.indexOf(NEWLINE); at >= 0; at = bytes.indexOf(NEWLINE, at + 1)) this.line++;
    return length;
  }

  async #afterLastNewline(file: FileHandle, size: number): Promise<number> {
    for (let end = size; end > this.offset; end -= SEARCH_BYTES) {
      const start = Math.max(this.offset, end - SEARCH_BYTES);
      const newline = (await bytesBetween(file, start, end)).lastIndexOf(NEWLINE);
      if (newline >= 0) return start + newline + 1;
    }
    return this.offset;
  }
}

/** Of both ends of a file's first `length` bytes. */
async function fingerprint(file: FileHandle, length: number): Promise<string> {
  const span = Math.min(length, FINGERPRINT_BYTES);
  return hash(
    "sha1",
    Buffer.concat(await Promise.all([bytesBetween(file, 0, span), bytesBetween(file, length - span, length)])),
  );
}

async function bytesBetween(file: FileHandle, start: number, end: number): Promise<Buffer> {
  const bytes = Buffer.allocUnsafe(Math.max(0, end - start));
  return bytes.subarray(0, (await unlessGone(file.read(bytes, 0, bytes.length, start)))?.bytesRead ?? 0);
}
