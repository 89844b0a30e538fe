// Multiple choice. An option's letter and its value are the same answer.
import { isObject, type Json, jsonOrText } from "../util/json.js";
import { letterOf } from "./compare/notations.js";
import type { Verdict } from "./decide.js";
import { Reading } from "./reading.js";

/** Each option's text, by its capital letter. */
export type Options = Map<string, string>;

const MAX_OPTIONS = 26;
/** How far from the end of a prompt its options are looked for. */
const REACH = 8000;
const LABEL =
  /(?<![\w\\^'{]|\\\w+ )(?:[(（] ?[A-Za-j] ?[)）]|[A-Za-j](?: ?\)|[.:．、：]))|(?<=\\(?:text|math)\w*\{ ?)(?:\([A-Z]\)|[A-Z][.)])/g;
const LAYOUT_BEFORE = /^(?:[\s&~*}:]|\\[ ,;]|\\q?quad)+/;
const LAYOUT_AFTER = /(?:[\s&~*,;，；]|\\\\|\\[ ,;]|\\q?quad|\\item|\$?\\(?:text|math)\w*\{|\b(?:or|and)\b){1,12}$/;

export function letterAt(index: number): string {
  return String.fromCharCode(65 + index);
}

/** From a list of texts, a list of `{letter: text}`, an object from letters to texts, or `{label, text}`. */
export function optionsInField(field: Json | undefined): Options | undefined {
  if (field === undefined) return undefined;
  const value = typeof field === "string" ? jsonOrText(field) : field;
  const listed = isObject(value) && Array.isArray(value.text) ? value.text : value;
  const items = Array.isArray(listed) ? listed : isObject(listed) ? [listed] : [];
  const entries = items.slice(0, MAX_OPTIONS).flatMap((item, index): [string, Json | undefined][] => {
    if (!isObject(item)) return [[letterAt(index), item]];
    return item.text === undefined ? Object.entries(item) : [[letterAt(index), item.text]];
  });
  const options: Options = new Map();
  for (const [letter, text] of entries) {
    if (!/^[A-Z]$/i.test(letter) || text === undefined || typeof text === "object") continue;
    options.set(letter.toUpperCase(), String(text).replace(new RegExp(`^\\(?${letter}[.):] `, "i"), ""));
  }
  return options.size > 1 ? options : undefined;
}

/** The last run of labels that go A, B, C in one style. Earlier ones are examples. */
export function optionsInPrompt(prompt: string): Options | undefined {
  const text = prompt.slice(-REACH);
  const runs = new Map<string, RegExpExecArray[]>();
  let last: RegExpExecArray[] = [];
  for (const label of text.matchAll(LABEL)) {
    const letter = /[A-Za-z]/.exec(label[0])?.[0] as string;
    const style = label[0].replace(letter, letter < "a" ? "A" : "a");
    const run = letter.toUpperCase() === "A" ? [] : runs.get(style);
    if (run === undefined || letter.toUpperCase() !== letterAt(run.length)) continue;
    runs.set(style, run);
    // Two labels in an option's own text do not displace a longer list.
    if (run.push(label) > 2 || (run.length === 2 && last.length <= 2)) last = run;
  }
  const texts = last.map((label, index): [string, string] => {
    const rest = text.slice(label.index + label[0].length, last[index + 1]?.index).replace(LAYOUT_BEFORE, "");
    const own = index + 1 < last.length ? rest : (/^(?:(?!\\end\{(?:align|tabular|enum)).)*/.exec(rest)?.[0] ?? "");
    return [letterAt(index), own.slice(0, 1000).replace(LAYOUT_AFTER, "")];
  });
  return texts.length > 0 ? new Map(texts) : undefined;
}

const MAY_BE_LETTER = /(?<![\w\\])[A-Z](?![\w^])|^\W{0,3}(?:\\text\w*\{)?\(?[a-j][\s$}]*(?:$|[).:])/;

function letterIn(reading: Reading): string | undefined {
  const node = MAY_BE_LETTER.test(reading.text.slice(0, 30)) ? reading.nodes[0] : undefined;
  return node && letterOf(node);
}

/** The verdict where one side is a letter and the other a value, if the options are known. */
export function byOption(
  answer: Reading,
  reference: Reading,
  listed: () => Options | undefined,
  decide: (answer: Reading, reference: Reading, exactly?: boolean) => Verdict,
): Verdict | undefined {
  if (answer.text === reference.text) return undefined;
  const ours = letterIn(answer);
  const theirs = letterIn(reference);
  const options = ours === undefined && theirs === undefined ? undefined : listed();
  if (options === undefined) return undefined;
  // The e of Euler, and the I of "I only", are values.
  const isLetter = (letter: string | undefined, { text }: Reading): letter is string =>
    options.has(letter ?? "") &&
    !(
      /^\$?[a-z]\$?$/.test(text) &&
      [...options.values()].some((own) => own.replaceAll("$", "") === text.replaceAll("$", ""))
    );
  const rule = "the options listed";
  if (isLetter(ours, answer) === isLetter(theirs, reference))
    return ours === theirs && isLetter(ours, answer) ? { correct: true, rule } : undefined;
  if (isLetter(ours, answer)) {
    const { correct } = decide(new Reading(options.get(ours) as string, "answer"), reference, true);
    if (!correct) return { correct, rule, cause: `option ${ours} is not the reference's value` };
    // A value after the letter must be right too.
    const [node] = answer.nodes;
    return node?.kind === "choice" && node.items[0]?.kind === "number" ? undefined : { correct, rule };
  }
  const matched = optionsMatching(answer, options, decide);
  if (matched.join() === theirs) return { correct: true, rule };
  const which = matched.length === 0 ? "none of the options" : `option ${matched.join(" and ")}`;
  return { correct: false, rule, cause: `the answer is ${which}, and the reference is ${theirs}` };
}

/** Options may be equal in value, or round alike, so the closest kind of match counts. */
function optionsMatching(answer: Reading, options: Options, decide: Parameters<typeof byOption>[3]): string[] {
  const readings = [...options].map(([letter, text]) => ({ letter, option: new Reading(text, "answer") }));
  // An option that is a picture has no text, and an empty answer is not that option.
  if (answer.isEmpty) return [];
  const mayBeUnlisted = readings.some(({ option }) => /none of/i.test(option.text));
  const tests = [
    (option: Reading) => option.normalised === answer.normalised,
    (option: Reading) => decide(answer, option, true).correct,
    (option: Reading) => !mayBeUnlisted && decide(answer, option).correct,
  ];
  for (const test of tests) {
    const matched = readings.filter(({ option }) => test(option));
    if (matched.length > 0) return matched.map(({ letter }) => letter);
  }
  return [];
}
