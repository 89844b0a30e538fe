import { contains, isScalar, type Node } from "./nodes.js";
import { type Defined, readDefinitions } from "./parse/definitions.js";
import { type ParseOptions, parse, USUAL } from "./parse/parse.js";
import { normalisedText } from "./parse/text.js";
import { show } from "./show.js";

/** Ways of setting out several parts without commas. */
const LAYOUT = /\\q?quad|\\begin\{(?:cases|align|gather)/;
const PART_LABEL = /(?<![\w)^_\\])(?:\\text\w*\{ ?)?\(([a-e]|[1-5]|i{1,3}|iv)\)(?: ?\}| |(?=\\[, ]))/g;

/** Options chosen together, such as ACD. */
const OPTIONS = /^(?=..)A?B?C?D?E?F?G?$/;

/** The text of an answer or a reference, parsed when first needed. */
export class Reading {
  readonly text: string;
  readonly isAnswer: boolean;
  #nodes: Node[] | undefined;

  constructor(text: string, role: "answer" | "reference") {
    this.text = tidied(text.trim());
    this.isAnswer = role === "answer";
  }

  /** The ways to read it, the likeliest first. There is none if it does not parse. */
  get nodes(): Node[] {
    this.#nodes ??= this.#parse();
    return this.#nodes;
  }

  get isEmpty(): boolean {
    return this.text.length < 40 && /^(?:[\s$]|\\(?:boxed|text)\{\s*\})*$/.test(this.text);
  }

  /** What it defines after "where" or "with", if anything. */
  get defined(): Defined | undefined {
    return /w(?:here|ith)/.test(this.text) ? readDefinitions(this.text) : undefined;
  }

  get normalised(): string {
    return normalisedText(this.text);
  }

  describe(): string {
    const shown = [...new Set(this.nodes.map(show))];
    return shown.length > 0 ? shown.join(", or else ") : `the text ${JSON.stringify(this.normalised)}`;
  }

  readAs(options: ParseOptions): Node | undefined {
    const { text } = this;
    return parse(hasParts(text) ? withCommas(text.replace(PART_LABEL, ", \\text{part $1}: ")) : text, options);
  }

  #parse(): Node[] {
    if (/^\d{1,100}(?:\.\d{1,100})?$/.test(this.text)) return [{ kind: "number", digits: this.text }];
    const text = /^[*_]/.test(this.text) ? this.text.replace(/^(\*\*?|__)(.*)\1\.?$/s, "$2") : this.text;
    const nodes: Node[] = [];
    const add = (node: Node | undefined): void => {
      if (node !== undefined) nodes.push(node);
    };
    if (hasParts(text)) {
      add(this.readAs(USUAL));
      return nodes;
    }
    const usual = parse(text, USUAL);
    add(this.defined?.substituted);
    add(usual !== undefined && /^\\\$[\d.,]+$/.test(text) ? dollars(usual) : usual);
    if (/\d,[1-9]\d\d/.test(text)) add(parse(text, { ...USUAL, thousands: false }));
    if (LAYOUT.test(text.slice(0, 500))) add(parse(withCommas(text), USUAL));
    if (text.length < 8 && OPTIONS.test(text)) add(parse(text.split("").join(), USUAL));
    add(withBareUnit(text, usual, this.isAnswer));
    if (text.includes("=")) add(withoutSign(usual) ?? afterLabel(text, this.isAnswer && usual === undefined));
    // A loss of 312 is 312 or -312, according to the question.
    if (usual?.kind === "quantity" && /^(?:decrease|loss)$/.test(usual.unit) && !text.includes("-"))
      add(parse(`-${text.replace(/decrease|loss/, "")}`, USUAL));
    return nodes;
  }
}

/** Without the backslashes that escaping twice added, or that trimming `\ ` left. */
function tidied(text: string): string {
  if (!/\\(?:\\|$)/.test(text)) return text;
  const isDoubled = /\\\\[a-zA-Z]{2}/.test(text) && !text.replaceAll("\\\\", "").includes("\\");
  return (isDoubled ? text.replaceAll("\\\\", "\\") : text).replace(/ ?\\{1,2}$/, "");
}

function dollars(amount: Node): Node {
  return { kind: "quantity", unit: "dollar", items: [amount] };
}

/** Whether it goes "(a) 8, (b) 45", with a value after each label. */
function hasParts(text: string): boolean {
  if (!/\((?:b|2|ii)\)/.test(text)) return false;
  const [before = "", first, value = "", second] = text.split(PART_LABEL, 4);
  const isSequence = /^(?:a b|1 2|i ii)$/.test(`${first} ${second}`);
  return (
    isSequence &&
    /^(?:[\s$&]|\\begin\{\w+\*?\})*$/.test(before) &&
    /[\dA-Za-z]/.test(value.replace(/\b(?:and|or)\b|\\text/g, ""))
  );
}

function withCommas(text: string): string {
  return text
    .replace(/\\(?:begin|end)\{(?:cases|align|gather)\w*\*?\}|&/g, "")
    .replace(/,? ?(?:\\q?quad|\\\\)(?! ?\\text\{ ?(?:and|or))/g, ",")
    .replace(/(?:[,;](?:\s|\\[, ;])*){2,}/g, ", ")
    .replace(/^[\s$]*,|(?<=:) ?,|(?<=\band ?\}? ?),/g, "");
}

/** The m of `5 m`. References write products with spaces too, so theirs must look measured: `0.9 H` or `5 m/s`. */
function withBareUnit(text: string, usual: Node | undefined, isAnswer: boolean): Node | undefined {
  const ending = text.slice(-60);
  if (!/[\d}π](?: |\\[, ])+(?:[A-Za-zΩ](?![A-Za-z])|\\Omega)/.test(ending)) return undefined;
  if (!isAnswer && !/(?:\.\d+|10\^\S+|\de-?\d+)(?: |\\[, ])+\\?[A-Za-zΩ]|\d [A-Za-z]\/[A-Za-z(]/.test(ending))
    return undefined;
  const isTaken = usual !== undefined && !contains(usual, ({ kind }) => kind === "symbol");
  return isTaken ? undefined : parse(text, { ...USUAL, units: "spaced" });
}

/** `ΔS = Q/T > 0` gives a value, and remarks on its sign. */
function withoutSign(node: Node | undefined): Node | undefined {
  if (node?.kind !== "relation" || !/^=[<>]$/.test(node.comparators.join(""))) return undefined;
  const [name, value, bound] = node.items as [Node, Node, Node];
  return isScalar(value) && show(bound) === "0"
    ? { kind: "relation", comparators: ["="], items: [name, value] }
    : undefined;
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
    FUNCTION_LABEL.test(label) ||
    (anyLabel && !/[,;?]|\b(?:or|not|and|when|if|[Aa]ll|[Ee]very|except)\b|\\not|quad|\d \d|[<>!]$/.test(label));
  return isLabel ? parse(value, USUAL) : undefined;
}
