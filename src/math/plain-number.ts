// Numbers as word problems write them: signed, with separators, currency, a fraction or an exponent.

export interface PlainNumber {
  /** Without decoration: `-1250.5`, `3/4`, `1 1/2` or `5e3`. */
  text: string;
  start: number;
  end: number;
}

const SIGN = String.raw`(?<![\w)\]}%])[-−–](?:\\?[$€£¥₹])?`;
const DIGITS = String.raw`(?:\d{1,3}(?:,\d{3}){1,20}(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+`;
const NUMBER = new RegExp(String.raw`(${SIGN})?(${DIGITS})((?: \d+)?\/\d+(?:\.\d+)?|[eE][-+]?\d+)?`, "g");

/** Reduces the LaTeX and Unicode that decorate a number, so that `findNumbers` can read it. */
export function plainText(text: string): string {
  if (!/[^ -[\]-~\n]/.test(text)) return text;
  return text
    .replace(/(?<=\d)(?=[¼-¾⅐-⅞])/g, " ")
    .replace(/[²³]/g, "")
    .normalize("NFKC")
    .replaceAll("⁄", "/")
    .replace(/(?<=\d)(?:\{,\}|,\\!|\\[,!])(?=\d{3})/g, ",")
    .replace(/(\d ?)?\\[dt]?frac ?(?:\{(-?[\d.,]+)\}\{([\d.,]+)\}|(\d)(\d))/g, (_, whole, top, bottom, a, b) =>
      `${whole === undefined ? "" : `${whole.trim()} `}${top ?? a}/${bottom ?? b}`.replaceAll(",", ""),
    )
    .replace(/\\(?:text|math)[a-z]{0,4}|\\[()[\],;! ]|[{}]/g, " ");
}

export function findNumbers(text: string): PlainNumber[] {
  const numbers: PlainNumber[] = [];
  NUMBER.lastIndex = 0;
  for (let match = NUMBER.exec(text); match !== null; match = NUMBER.exec(text)) {
    const [, sign, digits = "", rest = ""] = match;
    const bare = digits.length > 4 ? digits.replaceAll(",", "") : digits;
    numbers.push({ text: `${sign === undefined ? "" : "-"}${bare}${rest}`, start: match.index, end: NUMBER.lastIndex });
  }
  return numbers;
}

/** Exact equality of two `PlainNumber` texts. */
export function sameNumber(a: string, b: string): boolean {
  if (a === b) return true;
  // Rounding to doubles can make different numbers equal, but never equal numbers different.
  if (Math.abs(Number(a) - Number(b)) > 0) return false;
  const [left, right] = [toRatio(a), toRatio(b)];
  return left !== undefined && right !== undefined && left[0] * right[1] === right[0] * left[1];
}

const PARTS = /^(-?)(?:(\d+) )?([\d.]+)(?:\/([\d.]+)|[eE]([-+]?\d{1,3}))?$/;
const MAX_DIGITS = 1000;

type Ratio = [numerator: bigint, denominator: bigint];

function toRatio(text: string): Ratio | undefined {
  const parts = text.length <= MAX_DIGITS ? PARTS.exec(text) : null;
  if (parts === null) return undefined;
  const [, sign, whole = "0", top = "", bottom = "1", exponent = "0"] = parts;
  const [a, b] = scaled(top, Number(exponent));
  const [c, d] = scaled(bottom, 0);
  if (c === 0n) return undefined;
  const numerator = BigInt(whole) * b * c + a * d;
  return [sign === "" ? numerator : -numerator, b * c];
}

function scaled(decimal: string, exponent: number): Ratio {
  const [whole = "", fraction = ""] = decimal.split(".");
  const shift = exponent - fraction.length;
  const digits = BigInt(whole + fraction);
  return shift >= 0 ? [digits * 10n ** BigInt(shift), 1n] : [digits, 10n ** BigInt(-shift)];
}
