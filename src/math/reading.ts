import { contains, type Node } from "./nodes.js";
import { type ParseOptions, parse } from "./parse/parse.js";
import { normalisedText } from "./parse/text.js";
import { show } from "./show.js";

const USUAL: ParseOptions = { thousands: true, bareUnits: false };
const WITHOUT_THOUSANDS: ParseOptions = { ...USUAL, thousands: false };
const BARE_UNITS: ParseOptions = { ...USUAL, bareUnits: true };
/** Ways of setting out several parts without commas. */
const LAYOUT = /\\q?quad|\\begin\{(?:cases|align|gather)|\((?:a|1|i)\).*\((?:b|2|ii)\)/;

/** Options chosen together, such as ACD. */
const OPTIONS = /^(?=..)A?B?C?D?E?F?$/;

/** The text of an answer or a reference, parsed when first needed. */
export class Reading {
  readonly text: string;
  readonly #isAnswer: boolean;
  #nodes: Node[] | undefined;

  constructor(text: string, role: "answer" | "reference") {
    this.text = text.trim();
    this.#isAnswer = role === "answer";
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
    if (/^\d{1,100}(?:\.\d{1,100})?$/.test(this.text)) return [{ kind: "number", digits: this.text }];
    const text = /^[*_]/.test(this.text) ? this.text.replace(/^(\*\*?|__)(.*)\1\.?$/s, "$2") : this.text;
    const usual = parse(text, USUAL);
    const nodes: Node[] = [];
    const add = (node: Node | undefined): void => {
      if (node !== undefined) nodes.push(node);
    };
    add(usual !== undefined && /^\\\$[\d.,]+$/.test(text) ? dollars(usual) : usual);
    if (/\d,[1-9]\d\d/.test(text)) add(parse(text, WITHOUT_THOUSANDS));
    if (LAYOUT.test(text.slice(0, 500))) add(parse(withCommas(text), USUAL));
    if (OPTIONS.test(text)) add(parse(text.split("").join(), USUAL));
    if (this.#isAnswer) add(withBareUnit(text, usual));
    if (text.includes("=")) add(afterLabel(text, this.#isAnswer && usual === undefined));
    return nodes;
  }
}

function dollars(amount: Node): Node {
  return { kind: "quantity", unit: "dollar", items: [amount] };
}

function withCommas(text: string): string {
  return text
    .replace(/\\(?:begin|end)\{(?:cases|align|gather)\w*\*?\}|&|(?<![\w)}])\((?:[a-e]|[1-5]|i{1,3})\) /g, "")
    .replace(/,? ?(?:\\q?quad|\\\\)(?! ?\\text\{ ?(?:and|or))/g, ",");
}

/** The m of `5 m`. Only an answer is read this way: references write products with spaces too. */
function withBareUnit(text: string, usual: Node | undefined): Node | undefined {
  if (!/[\d}π](?: |\\[, ])+(?:[A-Za-zΩ]\b|\\Omega)/.test(text.slice(-60))) return undefined;
  const isTaken = usual !== undefined && !contains(usual, ({ kind }) => kind === "symbol");
  return isTaken ? undefined : parse(text, BARE_UNITS);
}

/** Labels that the parser would take for arithmetic, such as `(f \circ g)(x)` and a second derivative. */
const FUNCTION_LABEL =
  /^[$\s]*(?:\(\w ?(?:\\circ|\\cdot|[-+/])? ?\w\) ?\(\w\)|\\frac\{d\^\{?\d\}? ?\w\}\{d ?\w\^\{?\d\}?\})\s*$/;

/** The value after such a label. In an answer that does not parse, as `\sum a_n = 2` does not, any label will do. */
function afterLabel(text: string, anyLabel: boolean): Node | undefined {
  if (!anyLabel && !/^[$\s]*(?:\(|\\)/.test(text)) return undefined;
  const [label = "", value, ...more] = text
    .replace(/_\{[^{}]*\}|\\,/g, (part) => part.replace(/\\,|[=,]/g, " "))
    .split("=");
  if (value === undefined || more.length > 0) return undefined;
  const isLabel =
    FUNCTION_LABEL.test(label) || (anyLabel && !/[,;?]|\b(?:or|not|and|when|if)\b|\\not|quad|\d \d|[<>!]$/.test(label));
  return isLabel ? parse(value, USUAL) : undefined;
}
