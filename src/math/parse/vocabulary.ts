// The words that mean something in an answer.
import { type Operator, TRIGONOMETRIC } from "../nodes.js";

export function words(text: string): Set<string> {
  return new Set(text.trim().split(/\s+/));
}

const OWN_NAMES = [...TRIGONOMETRIC, "exp", "ln", "log", "abs", "floor", "ceil", "max", "min", "gcd", "lcm"] as const;

export const FUNCTIONS = new Map<string, Operator | "sqrt" | "cbrt" | "lg">([
  ...[...OWN_NAMES, "sqrt", "cbrt", "lg", "factorial"].map((name) => [name, name as Operator] as const),
  ...Object.entries({
    asin: "arcsin",
    acos: "arccos",
    atan: "arctan",
    arctg: "arctan",
    cosec: "csc",
    binomial: "binom",
  } as const),
]);

/** Letters that are spelt out in plain text. */
export const SPELT = new Map(
  Object.entries({ pi: "π", Pi: "π", theta: "θ", alpha: "α", beta: "β", lambda: "λ", omega: "ω", phi: "φ" }),
);
export const INFINITIES = words("inf infty infinity Infinity oo");

const SMALL_NUMBERS = `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
  seventeen eighteen nineteen`;
export const NUMBER_WORDS = new Map([
  ...[...words(SMALL_NUMBERS)].map((word, value) => [word, value] as const),
  ...[...words("twenty thirty forty fifty sixty seventy eighty ninety")].map(
    (word, at) => [word, 20 + 10 * at] as const,
  ),
]);

export const SCALES = new Map(
  Object.entries({
    万: "1e4",
    亿: "1e8",
    dozen: "12",
    hundred: "100",
    thousand: "1e3",
    million: "1e6",
    billion: "1e9",
    trillion: "1e12",
  }),
);

/** May come before a value without changing it. */
export const FILLERS =
  words(`only just exactly approximately approx about roughly indeed definitely simply therefore thus so
  the final correct answer is are choice option`);

/** After a value, these change or withdraw it, so they cannot be taken for a unit. */
export const NOT_UNITS =
  words(`not no never wrong incorrect false maybe perhaps possibly probably if unless except otherwise
  when where than least most above below under over plus minus times divided squared cubed factorial root power negative
  half halves third thirds fourths quarter fifths sixths sevenths eighths ninths tenths hundredths thousandths repeating
  recurring remainder to through but either nor 上 下 不 非`);

/** After a value, these must agree if both sides have one. */
export const DIRECTIONS = words(
  "increase decrease profit loss north south east west left right up down clockwise counterclockwise",
);

export const NO_SOLUTION =
  /^(?:none|(?:the )?empty set|(?:there (?:is|are) )?no (?:real )?(?:solution|root)s?(?: exists?)?)$/;
export const ALL_REALS = /^(?:all|any) (?:reals|real (?:number|value)s?(?: of \w)?|real \w)$/;

/** Each unit's spellings, the standard one first. A plural `s` is optional. */
const UNITS = `mm millimeter millimetre, cm centimeter centimetre, m meter metre, km kilometer kilometre, nm nanometer,
  in inch inches, ft foot feet, yd yard, mi mile, mg milligram, g gram, kg kilogram, lb pound, oz ounce, ton tonne,
  ml milliliter millilitre, l liter litre, gal gallon, qt quart, ms millisecond, s sec second, min minute, h hr hour, day,
  week, month, yr year, dollar usd, cent, euro, yuan, rad radian, j joule, kj, ev, kev, mev, erg, n newton, w watt, kw,
  v volt, hz hertz, khz, mhz, pa pascal, kpa, atm, mol mole, k kelvin, å angstrom, c celsius, f fahrenheit, am, pm,
  mph, kph, acre, ω ohm, um micrometer micron`;
export const UNIT_NAMES = new Map(
  UNITS.split(",").flatMap((spellings) => {
    const all = [...words(spellings)];
    return all.map((spelling) => [spelling, all[0] as string] as const);
  }),
);

export function unitNamed(word: string): string | undefined {
  const lower = word.toLowerCase();
  return (
    UNIT_NAMES.get(lower) ?? (lower.length > 2 && lower.endsWith("s") ? UNIT_NAMES.get(lower.slice(0, -1)) : undefined)
  );
}

/** Whether bare letters read as a word. Products of variables tend to lack vowels, or to be in alphabetical order. */
export function looksLikeWord(letters: string): boolean {
  if (!/^[A-Z]?[a-z]+$/.test(letters) || letters.length < 3) return false;
  if (/^[A-Z]/.test(letters) || /^(?:all|any|not|for|now|how|best|cent|most)$/.test(letters))
    return /[aeiouy]/i.test(letters);
  return /[aeiou]/.test(letters) && [...letters].sort().join("") !== letters;
}
