// Readings that would be unsafe in general, and are tried only where the other side or the prompt calls for them.
import { contains, isConstant, type Node, number, operation } from "./nodes.js";
import { parse, USUAL } from "./parse/parse.js";
import { SCALES } from "./parse/vocabulary.js";
import { asksFor, scaleAskedFor } from "./prompt.js";
import type { Reading } from "./reading.js";

type SecondReading = (reading: Reading, other: Reading, prompt: () => string) => Node | undefined;

/** The V of `12V`, beside a value with a unit. */
const bareUnit: SecondReading = (reading, other) =>
  /[A-Za-zΩ]/.test(reading.text) && other.nodes.some((node) => contains(node, ({ kind }) => kind === "quantity"))
    ? reading.readAs({ ...USUAL, units: "all" })
    : undefined;

/** The product in `2 mg`, beside variables. */
const product: SecondReading = ({ nodes: [node], text }, { nodes: [other] }) =>
  node && other && !isConstant(other) && contains(node, ({ kind }) => kind === "quantity")
    ? parse(text, { ...USUAL, units: "none" })
    : undefined;

/** Three digits after a comma are thousands. */
const DECIMAL_COMMA = /^(\D*)(\d+|\d{1,3}(?:[. ]\d{3})+),(\d\d?|\d{4,}|(?<=\b0,)\d{3})(\D*)$/;

/** 3,75 is also a list, so a reference is read this way only beside a decimal. */
const decimalComma: SecondReading = ({ text, isAnswer }, other) => {
  const [, before, whole, fraction, after] = DECIMAL_COMMA.exec(text) ?? [];
  if (whole === undefined || !(isAnswer || /\d\.\d/.test(other.text))) return undefined;
  return parse(`${before}${whole.replace(/\D/g, "")}.${fraction}${after}`, USUAL);
};

const SCALED = /illion|thousand|\d ?(?:[kKMB]|MM|mn|bn)\b|000\b/;

/** `$2.764 billion` or `2,764,000,000` as a number of millions, where the prompt asks for millions. */
const inScale: SecondReading = ({ nodes, text, isAnswer }, other, prompt) => {
  // A loss is read as negative last.
  const node = nodes.at(other.text.startsWith("-") ? -1 : 0);
  if (node === undefined || !SCALED.test(text) || /illion|thousand/.test(other.text)) return undefined;
  if (!isAnswer && /000\b/.test(text) && !/000,?000\b/.test(text)) return undefined;
  const scale = SCALES.get(scaleAskedFor(prompt(), `${text}${other.text}`.includes("$")) ?? "");
  if (scale === undefined) return undefined;
  return operation("div", node.kind === "quantity" ? node.items[0] : node, number(scale));
};

/** The end of `S/π = 48` or of a longer chain, where its left side is what the prompt asks for. */
const askedValue: SecondReading = ({ text, isAnswer }, other, prompt) => {
  const [left = "", ...sides] = isAnswer && text.includes("=") && !other.text.includes("=") ? text.split("=") : [];
  // A name is a label whatever the prompt says.
  if (
    sides.length === 0 ||
    /^\s*\\?[A-Za-z]+(?:_\w|\(\w\))?\s*$/.test(left) ||
    /[,;]|\bor\b|quad/.test(sides.join("")) ||
    !asksFor(prompt(), left)
  )
    return undefined;
  // The last two sides must agree, where both are numbers.
  const lastTwo = sides.length > 1 ? parse(sides.slice(-2).join("="), USUAL) : undefined;
  return lastTwo !== undefined && isConstant(lastTwo) ? lastTwo : parse(sides.at(-1) as string, USUAL);
};

/** The name that a reference gives to a lone measured value is its own choice. */
const unnamedQuantity: SecondReading = ({ nodes: [node], isAnswer }) => {
  const value = !isAnswer && node?.kind === "relation" && /^[=≈]$/.test(node.comparators.join()) && node.items[1];
  return value && value.kind === "quantity" ? value : undefined;
};

/** `y'(t) = 2y(t)` as `y' = 2y`. */
const withoutArgument: SecondReading = ({ text }) => {
  const name = /([a-zA-Z])'+\([tx]\)|\\d?dot ?\{?([a-z])\}? ?\([tx]\)|frac\{d(?:\^\d)? ?([a-zA-Z])/.exec(text);
  const applied = name && new RegExp(String.raw`(${name[1] ?? name[2] ?? name[3]}\}?'*) ?\([tx]\)`, "g");
  return applied?.test(text) ? parse(text.replace(applied, "$1 "), USUAL) : undefined;
};

/** What stands before "where k = …", beside a side that defines nothing and so cannot define it otherwise. */
const withoutDefinitions: SecondReading = ({ defined }, other) =>
  defined?.isAbbreviation && other.defined === undefined ? defined.value : undefined;

/** The `0.96x` of finance, where a ratio is asked for. */
const multiple: SecondReading = ({ text, isAnswer }, _other, prompt) => {
  const digits = isAnswer && text.endsWith("x") ? /(?:^|[=≈] ?)(\d+\.\d+)x$/.exec(text)?.[1] : undefined;
  return digits !== undefined && /\b(?:ratio|multiple|turnover)\b/i.test(prompt()) ? number(digits) : undefined;
};

export const SECOND_READINGS = [
  bareUnit,
  product,
  decimalComma,
  inScale,
  askedValue,
  unnamedQuantity,
  withoutArgument,
  withoutDefinitions,
  multiple,
];
