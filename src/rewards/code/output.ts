import { clip } from "../../util/errors.js";
import { NUMERAL } from "../reading/numeral.js";

/** How far a computed fraction may be from an integer that it stands for. */
const ROUNDING_ERROR = 1e-9;

/** Says where a program's output differs from the expected one, if it does. Space around it and at line ends is ignored. */
export function difference(output: string, expected: string, tolerance: number): string | undefined {
  const [lines, wanted] = [linesOf(output), linesOf(expected)];
  for (let at = 0; at < Math.max(lines.length, wanted.length); at++) {
    const [line, want] = [lines[at], wanted[at]];
    if (line === want || (line !== undefined && want !== undefined && saysTheSame(line, want, tolerance))) continue;
    return `line ${at + 1} is ${shown(line)}, and should be ${shown(want)}`;
  }
  return undefined;
}

function linesOf(text: string): string[] {
  const trimmed = text.trim();
  return trimmed === "" ? [] : trimmed.split("\n").map((line) => line.trimEnd());
}

/** Spaces count, as they do in a drawing, except for how many stand between two numbers. */
function saysTheSame(line: string, expected: string, tolerance: number): boolean {
  const [parts, wanted] = [line.split(/(\s+)/), expected.split(/(\s+)/)];
  const isNumber = (at: number): boolean => NUMERAL.test(wanted[at] as string);
  const matches = (want: string, at: number): boolean => {
    const part = parts[at] as string;
    if (part === want) return true;
    if (at % 2 === 1) return isNumber(at - 1) && isNumber(at + 1);
    if (/^(?:yes|no)$/i.test(want)) return part.toLowerCase() === want.toLowerCase();
    return isNumber(at) && NUMERAL.test(part) && isNear(part, want, tolerance);
  };
  return parts.length === wanted.length && wanted.every(matches);
}

/** An integer must be exact, since a long one is near to many wrong ones, and `007` may be a string of digits. */
function isNear(word: string, want: string, tolerance: number): boolean {
  const [integer, wantedInteger] = [word, want].map((text) => /^([-+]?\d+)(\.0*)?$/.exec(text));
  const [value, wanted] = [Number(word), Number(want)];
  if (integer && wantedInteger && !(integer[2] && wantedInteger[2])) {
    return integer[1] === wantedInteger[1] || (value === 0 && wanted === 0 && Boolean(integer[2] ?? wantedInteger[2]));
  }
  const error = Math.abs(value - wanted);
  if (wantedInteger && !wantedInteger[2])
    return Number.isSafeInteger(wanted) && error <= Math.min(tolerance, ROUNDING_ERROR);
  return Number.isFinite(wanted) && error <= tolerance * Math.max(1, Math.abs(wanted));
}

function shown(line: string | undefined): string {
  return line === undefined ? "absent" : JSON.stringify(clip(line, 80));
}
