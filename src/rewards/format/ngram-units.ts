// Splits text into the units whose n-grams `repetition` counts. Where no spaces mark the words, overlapping windows
// stand in for them: a loop repeats its windows wherever it starts, and no dictionary is needed.

/** Scripts without spaces, and the window's width in characters at which their prose scores as English does. */
const SCRIPTS: [RegExp, number][] = [
  [/[\p{sc=Hiragana}\p{sc=Katakana}]/u, 6],
  [/[\p{sc=Han}\p{sc=Yi}]/u, 3],
  [/[\p{sc=Thai}\p{sc=Lao}]/u, 9],
  [/\p{sc=Khmer}/u, 7],
  [/\p{sc=Myanmar}/u, 5],
  [/\p{sc=Tibetan}/u, 10],
];
const LETTERS = SCRIPTS.map(([script]) => script.source.replace(/[[\]]/g, "")).join("");
const UNSPACED = new RegExp(`[${LETTERS}]`, "u");
/** One of their characters with its marks, or a word's worth of anything else, such as a formula among them. */
const CHARACTER = new RegExp(`[${LETTERS}]\\p{M}{0,4}|[^${LETTERS}]{1,8}`, "gu");

/** In other scripts, only a long word whose windows repeat is split. */
const SHORTEST_LOOP = 32;
const LOOP_WINDOW = 12;
/** How often the average window must occur. A formula may well repeat a factor, so what fits a line needs more. */
const WIDE_LINE = 200;
const OCCURRENCES = { inLine: 6, beyond: 2 };
/** Horizontal rules, tables' borders and dot leaders repeat by design. */
const RULE = /^[-–—=_*#~+|:./%\u2500-\u259f]+$/;

/** A text longer than this has its windows spaced out, up to a word apart, which bounds their number. */
const DENSE_LENGTH = 250_000;
const LONGEST_STEP = 8;

export function textUnits(text: string, unit: "words" | "characters"): string[] {
  const lower = text.toLowerCase();
  if (unit === "characters") return lower.match(/\S/gu) ?? [];
  const step = Math.min(Math.ceil(lower.length / DENSE_LENGTH), LONGEST_STEP);
  const mixed = UNSPACED.test(lower);
  const units: string[] = [];
  for (const word of lower.match(/\S+/g) ?? []) {
    const windows = (mixed ? scriptWindows(word, step) : undefined) ?? loopWindows(word, step);
    if (windows === undefined) units.push(word);
    else for (const window of windows) units.push(window);
  }
  return units;
}

function scriptWindows(word: string, step: number): string[] | undefined {
  const width = SCRIPTS.find(([script]) => script.test(word))?.[1];
  if (width === undefined) return undefined;
  const characters = word.match(CHARACTER) ?? [];
  if (characters.length <= width) return undefined;
  return starts(characters.length, width, step).map((at) => characters.slice(at, at + width).join(""));
}

function loopWindows(word: string, step: number): string[] | undefined {
  const inLine = word.length <= WIDE_LINE;
  if (word.length < SHORTEST_LOOP || (inLine && RULE.test(word))) return undefined;
  const windows = starts(word.length, LOOP_WINDOW, step).map((at) => word.slice(at, at + LOOP_WINDOW));
  return windows.length > new Set(windows).size * (inLine ? OCCURRENCES.inLine : OCCURRENCES.beyond)
    ? windows
    : undefined;
}

function starts(length: number, width: number, step: number): number[] {
  return Array.from({ length: Math.floor((length - width) / step) + 1 }, (_, index) => index * step);
}
