// A place in a text, and the searches from it. Each remembers its result, so that reading takes linear time.
import type { Markers, Match } from "./markers.js";

const BLANK = /\s*/y;
const LONGEST_MARKER = 400;

export class Cursor {
  readonly text: string;
  at = 0;
  readonly #markers: Markers;
  #next: Match | undefined | null = null;
  readonly #positions = new Map<string, { from: number; index: number }>();

  constructor(text: string, markers: Markers) {
    this.text = text;
    this.#markers = markers;
  }

  /** The next marker outside code. */
  peek(): Match | undefined {
    if (this.#next === null || (this.#next !== undefined && this.#next.start < this.at)) {
      this.#next = this.#markers.next(this.text, this.at);
    }
    return this.#next;
  }

  /** The first marker that holds. The caller must then move up to it. */
  search(holds: (match: Match) => boolean, inCode: Parameters<Markers["next"]>[2], from = this.at): Match | undefined {
    let match = this.#markers.next(this.text, from, inCode);
    while (match !== undefined && !holds(match)) match = this.#markers.next(this.text, match.end, inCode);
    return match;
  }

  indexOf(part: string, from = this.at): number {
    const known = this.#positions.get(part);
    if (known !== undefined && known.from <= from && (known.index < 0 || known.index >= from)) return known.index;
    const index = this.text.indexOf(part, from);
    this.#positions.set(part, { from, index });
    return index;
  }

  markerAt(at: number): Match | undefined {
    const match = this.#markers.next(this.text.slice(at, at + LONGEST_MARKER), 0, true);
    return match?.start === 0 ? { ...match, start: at, end: at + match.end } : undefined;
  }

  pastBlank(from = this.at): number {
    BLANK.lastIndex = from;
    BLANK.test(this.text);
    return BLANK.lastIndex;
  }

  /** Moves to `end`, and returns what it passed. */
  take(end = this.text.length): string {
    const passed = this.text.slice(this.at, end);
    this.at = end;
    return passed;
  }

  since(start: number): string {
    return this.text.slice(start, this.at);
  }

  before(end: number, length: number): string {
    return this.text.slice(Math.max(0, end - length), end);
  }
}
