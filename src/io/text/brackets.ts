import { BACKSLASH, CLOSE_LIST, CLOSE_OBJECT, OPEN_LIST, OPEN_OBJECT, QUOTE } from "../../util/bytes.js";
/** Follows the strings and the nesting of JSON, and leaves the rest of its syntax to the parser. */
export class Brackets {
  /** After the byte that `next` last gave. */
  depth = 0;
  /** Where the latest string began and ended, within its quotes. */
  stringStart = 0;
  stringEnd = 0;
  inString = false;
  #escaped = false;

  /**
   * The place of the next byte that is not within a string, or -1. A string counts as its opening quote. It must see
   * each byte once and in order, and may be given more of the same text later.
   */
  next(bytes: Buffer, from: number): number {
    const at = this.inString ? this.#pastString(bytes, from) : from;
    if (at >= bytes.length) return -1;
    const byte = bytes[at];
    if (byte === OPEN_LIST || byte === OPEN_OBJECT) this.depth++;
    else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) this.depth--;
    else if (byte === QUOTE) {
      this.inString = true;
      this.stringStart = at + 1;
    }
    return at;
  }

  #pastString(bytes: Buffer, from: number): number {
    if (from >= bytes.length) return from;
    const start = this.#escaped ? from + 1 : from;
    for (let quote = bytes.indexOf(QUOTE, start); ; quote = bytes.indexOf(QUOTE, quote + 1)) {
      const end = quote < 0 ? bytes.length : quote;
      let slash = end;
      while (slash > start && bytes[slash - 1] === BACKSLASH) slash--;
      this.#escaped = (end - slash) % 2 === 1;
      if (quote < 0) return end;
      if (this.#escaped) continue;
      this.inString = false;
      this.stringEnd = quote;
      return quote + 1;
    }
  }
}
