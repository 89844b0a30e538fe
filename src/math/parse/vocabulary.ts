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
  Object.entries({
    ...{ pi: "π", Pi: "π", theta: "θ", alpha: "α", beta: "β", gamma: "γ", lambda: "λ", omega: "ω", phi: "φ" },
    ...{ epsilon: "ε", rho: "ρ", sigma: "σ", tau: "τ", hbar: "ħ" },
  }),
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
    lakh: "1e5",
    crore: "1e7",
    mn: "1e6",
    bn: "1e9",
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
  recurring remainder to through but either nor actually fact wait oops correction rather instead choose`);

/** After a value, these must agree if both sides have one. */
export const DIRECTIONS = words(
  "increase decrease profit loss north south east west left right up down inward outward clockwise counterclockwise",
);

export const NO_SOLUTION =
  /^(?:none|(?:the )?empty set|(?:there (?:is|are) )?no (?:real )?(?:solution|root)s?(?: exists?)?)$/;
export const ALL_REALS = /^(?:all|any) (?:reals|real (?:number|value)s?(?: of \w)?|real \w)$/;

/** Whether bare letters read as a word. Products of variables tend to lack vowels, or to be in alphabetical order. */
export function looksLikeWord(letters: string): boolean {
  if (!/^[A-Z]?[a-z]+$/.test(letters) || letters.length < 3 || /^.{0,3}(?:q(?!u)|d[xz])/.test(letters)) return false;
  if (/^[A-Z]/.test(letters) || /^(?:all|any|not|for|now|how|best|cent|most)$/.test(letters))
    return /[aeiouy]/i.test(letters);
  return /[aeiou]/.test(letters) && [...letters].sort().join("") !== letters;
}
