import { clip } from "../../util/errors.js";
import { NUMERAL } from "../reading/numeral.js";

/** Says where a program's output differs from the expected one, if it does. Space around it and at line ends is ignored. */
export function difference(output: string, expected: string, tolerance: number): string | undefined {
  const [lines, wanted] = [linesOf(output), linesOf(expected)];
  for (let at = 0; at < Math.max(lines.length, wanted.length); at++) {
    const [line, want] = [lines[at], wanted[at]];
    if (line === want || (tolerance > 0 && isNear(line ?? "", want ?? "", tolerance))) continue;
    return `line ${at + 1} is ${shown(line)}, and should be ${shown(want)}`;
  }
  return undefined;
}

function linesOf(text: string): string[] {
  const trimmed = text.trim();
  return trimmed === "" ? [] : trimmed.split("\n").map((line) => line.trimEnd());
}

/** Only where a fraction is expected, since a long integer is near to many wrong ones. */
function isNear(line: string, expected: string, tolerance: number): boolean {
  const [words, wanted] = [line.split(/\s+/), expected.split(/\s+/)];
  const matches = (want: string, at: number): boolean => {
    const word = words[at] as string;
    if (word === want || !/[.e]/i.test(want) || !NUMERAL.test(want) || !NUMERAL.test(word)) return word === want;
    return Math.abs(Number(word) - Number(want)) <= tolerance * Math.max(1, Math.abs(Number(want)));
  };
  return words.length === wanted.length && wanted.every(matches);
}

function shown(line: string | undefined): string {
  return line === undefined ? "absent" : JSON.stringify(clip(line, 80));
}
