// Cuts prose into sentences of words and pieces of mathematics.
import { isNamedMath } from "../parse/words.js";
import { CONCLUDES } from "./cues.js";

export interface Piece {
  text: string;
  math: boolean;
  bold: boolean;
  /** The punctuation after it. */
  stop: string;
}

export interface Sentence {
  pieces: Piece[];
  /** Where it lies in the text. */
  start: number;
  end: number;
  /** Whether it visibly ends, rather than breaking off. */
  complete: boolean;
}

const DELIMITED = String.raw`\$\$[^$]+\$\$|\\\[[\s\S]*?\\\]|\\\([\s\S]*?\\\)|\\begin\{\w+\*?\}[\s\S]*?\\end\{\w+\*?\}`;
/** In "$5 a day and $6", the signs are money. */
const INLINE = String.raw`\$(?![\d.,]+ [a-z]{2}|[\d.,]+[.,] [A-Za-z]{2})(?:[^$\n\\]|\\.)+\$(?!\d)`;
const PLAIN = String.raw`(?:\\(?:text|math)\w*\{[^{}]*\}|(?!\*\*(?![\d(])|\\[([]|<\|)\S)+|<\|\w*\|>`;
const CHUNK = new RegExp(String.raw`([A-Za-z]{2,})([.,:]?)(?=\s|$)|\n|\*\*|(${DELIMITED}|${INLINE})|${PLAIN}`, "g");
const LIST_MARK = /(?:[ \t]*(?:[-*•>]|#+|\**\d{1,2}[.)](?=[ *]+(?:[A-Za-z]{2}|\$|\\\()|[ *]*$))[ \t]+)+/my;
const ABBREVIATED = /^(?:[ap]\.m|e\.g|i\.e|approx|Mrs?|Ms|Dr)$/;
const STOPS = `.,;:!?"”`;
const WORD = /^[("“'{[]*(?:\p{L}[\p{L}\p{M}'’-]+|[ß-öø-ÿ\u0400-\u1cff\u3040-\ud7ff]|\d+-\p{L}{2,})[)"”'}\]]*$|^\$$/u;

/** Takes quadratic time on unclosed delimiters, so callers pass a short text. Stops after `most` sentences. */
export function sentencesOf(text: string, most = Number.POSITIVE_INFINITY): Sentence[] {
  const sentences: Sentence[] = [];
  let current: Sentence | undefined;
  let bold = false;
  let newLine = false;
  CHUNK.lastIndex = 0;
  for (let match = CHUNK.exec(text); match !== null; match = CHUNK.exec(text)) {
    const chunk = match[0];
    const last = current?.pieces.at(-1);
    if (chunk === "\n") {
      bold = false;
      newLine = true;
      LIST_MARK.lastIndex = CHUNK.lastIndex;
      if (LIST_MARK.test(text)) CHUNK.lastIndex = LIST_MARK.lastIndex;
      continue;
    }
    if (chunk === "**") {
      bold = !bold;
      if (current !== undefined && !bold) current.complete = true;
      continue;
    }
    const delimited = match[3] !== undefined;
    const word = match[1];
    const isPlainWord = word !== undefined && !isNamedMath(word) && !(match[2] && ABBREVIATED.test(word));
    const piece = isPlainWord
      ? { text: word, math: false, bold, stop: match[2] ?? "" }
      : (delimited ? delimitedPiece : plainPiece)(chunk, bold);
    if (piece.text === "") {
      if (last !== undefined && current !== undefined && !newLine) {
        last.stop += piece.stop;
        current.complete ||= endsSentence(piece);
      }
      continue;
    }
    if (last !== undefined && !piece.math && isWordOfOneLetter(last, current, piece)) last.math = false;
    if (current !== undefined && last !== undefined && newLine) {
      current.complete = true;
      if (continuesOnNextLine(current, piece)) last.stop ||= last.math ? "," : "";
      else current = undefined;
    }
    if (current === undefined || endsSentence(last)) {
      if (sentences.length === most) break;
      current = { pieces: [], start: match.index, end: 0, complete: false };
      sentences.push(current);
    }
    current.pieces.push(piece);
    current.end = CHUNK.lastIndex;
    current.complete = delimited || endsSentence(piece);
    newLine = false;
  }
  return sentences;
}

/** "A" and "I" are options' letters unless they open a statement, and even then before "is" or "because". */
function isWordOfOneLetter({ text, stop }: Piece, sentence: Sentence | undefined, next: Piece): boolean {
  if (stop !== "" || (text !== "A" && text !== "I")) return stop === "" && text === "a";
  const opens = text === "I" || sentence?.pieces.length === 1 || sentence?.pieces.at(-2)?.stop === ":";
  return opens && !/^(?:is|because|since|as|and|or)$/.test(next.text);
}

function endsSentence(piece: Piece | undefined): boolean {
  return piece !== undefined && piece.stop !== "" && /[.!?]/.test(piece.stop);
}

/** "The roots are:" goes on over the lines of mathematics below it. */
function continuesOnNextLine({ pieces }: Sentence, next: Piece): boolean {
  const last = pieces.at(-1) as Piece;
  const leadsOn = (piece: Piece): boolean => piece.stop === ":" || /^(?:is|are|or|and)$/.test(piece.text);
  if (!next.math) return /^(?:or|and)$/.test(next.text);
  if (next.text === "A" && !leadsOn(last)) return false;
  const lastWord = pieces.findLast((piece) => !piece.math);
  return leadsOn(last) || (last.math && (lastWord === undefined || leadsOn(lastWord)));
}

function plainPiece(chunk: string, bold: boolean): Piece {
  if (/^[-+=*/^()\d]*(?:[a-z][-+=*/^()\d]*)?$/.test(chunk)) return { text: chunk, math: true, bold, stop: "" };
  let end = chunk.length;
  while (end > 0 && STOPS.includes(chunk.charAt(end - 1))) end--;
  const body = chunk.slice(0, end);
  const abbreviated = ABBREVIATED.test(body);
  const trailsOff = chunk.length - end >= 3 && chunk.endsWith("...") && /\.\d+$/.test(body);
  const text = trailsOff ? chunk : withoutMarkup(body);
  const stop = abbreviated || trailsOff ? "" : chunk.slice(end).replace(/["”]/g, "");
  const isWord = (WORD.test(text) && !isNamedMath(text)) || (abbreviated && !text.endsWith(".m"));
  const isDecoration = !/[\p{L}\p{N}!-~√∞±-÷−-⋿]/u.test(text) || /^<\|.*\|>$|^`+\w*$/.test(text);
  return { text: isDecoration ? "" : text, math: !isWord, bold, stop };
}

/** Without a calculator's `<<2+3=5>>`, HTML's font tags or the stars of italics. */
function withoutMarkup(text: string): string {
  if (!/<|^\*/.test(text)) return text;
  return text.replace(/<<[^<>]*>>|<\/?(?:code|strong|em)>/g, "").replace(/^\*([^*]+)\*$/, "$1");
}

function delimitedPiece(chunk: string, bold: boolean): Piece {
  const width = chunk.startsWith("\\begin") ? 0 : /^\$[^$]/.test(chunk) ? 1 : 2;
  const inner = chunk.slice(width, chunk.length - width).trim();
  const last = inner.slice(-1);
  const stop = (last === "." || last === ",") && !/\\(?:right)?.$/.test(inner) ? last : "";
  return { text: inner.slice(0, inner.length - stop.length), math: true, bold, stop };
}

/** The name that a sentence is about, as in "Therefore, Evelyn has the most". */
export function subjectOf({ pieces }: Sentence): string | undefined {
  const [name, verb] = pieces.slice(CONCLUDES.test(pieces[0]?.text ?? "") ? 1 : 0);
  const isName = name?.stop === "" && /^(?!Th(?:e|ere|is|at|ey)$|It$|We$|No$|All$|Does$)[A-Z][a-z]+$/.test(name.text);
  return isName &&
    pieces.length > 3 &&
    /(?:s|ed)$/.test(verb?.text ?? "") &&
    !/^(?:not|never)$/.test(pieces[pieces.indexOf(name) + 2]?.text ?? "")
    ? name.text
    : undefined;
}
