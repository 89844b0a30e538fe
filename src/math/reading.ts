import { contains, type Node } from "./nodes.js";
import { parse } from "./parse/parse.js";
import { normalisedText } from "./parse/text.js";
import { show } from "./show.js";

/** The text of an answer or a reference, parsed when first needed. */
export class Reading {
  readonly text: string;
  readonly #bareUnits: boolean;
  #nodes: Node[] | undefined;

  /** Only an answer may have a bare letter for its unit. A reference's `2 m` is a product. */
  constructor(text: string, role: "answer" | "reference") {
    this.text = text.trim();
    this.#bareUnits = role === "answer";
  }

  /** The ways to read it, the likeliest first. There is none if it does not parse. */
  get nodes(): Node[] {
    this.#nodes ??= this.#parse();
    return this.#nodes;
  }

  get isEmpty(): boolean {
    return this.text.length < 40 && /^(?:[\s$]|\\(?:boxed|text)\{\s*\})*$/.test(this.text);
  }

  get normalised(): string {
    return normalisedText(this.text);
  }

  describe(): string {
    const shown = [...new Set(this.nodes.map(show))];
    return shown.length > 0 ? shown.join(", or else ") : `the text ${JSON.stringify(this.normalised)}`;
  }

  #parse(): Node[] {
    const text = this.text.replace(/^(\*\*|__)(.*)\1\.?$/s, "$2");
    const usual = parse(text, { thousands: true, bareUnits: false });
    const nodes = [usual];
    if (/\d,[1-9]\d\d/.test(text)) nodes.push(parse(text, { thousands: false, bareUnits: false }));
    const endsInLetter = this.#bareUnits && /[\d}π] (?:\\[, ])?[A-Za-z]\b/.test(text);
    if (endsInLetter && (usual === undefined || contains(usual, ({ kind }) => kind === "symbol"))) {
      nodes.push(parse(text, { thousands: true, bareUnits: true }));
    }
    // What cannot be read before "=", such as "9 \& 2" or "\sum a_n", can only be a label.
    const label = usual === undefined && this.#bareUnits ? /^[^=,;]*=(?=[^=]*$)/.exec(text)?.[0] : undefined;
    if (label !== undefined && !/\b(?:or|not|and)\b|\\not|[<>!]=/.test(label)) {
      nodes.push(parse(text.slice(label.length), { thousands: true, bareUnits: false }));
    }
    return nodes.filter((node) => node !== undefined);
  }
}
