// A box that holds sentences rather than a bare answer.
import { Reading } from "../reading.js";
import { closingAnswer } from "./closing.js";
import { CORRECTS } from "./cues.js";
import { type Found, type Wanted, WINDOW } from "./found.js";
import { cuedAnswer, hasNamedParts } from "./stated.js";

const MAY_BE_PROSE = new RegExp(String.raw`^(?:\\text\w*\{ ?)?[A-Z][a-z]+\b[,:\\ ]|${CORRECTS.source}`);
/** Three words in a row open a sentence, and so do some words alone. */
const OPENS_SENTENCE = /^\s*(?:[A-Z][a-z]+,? +[a-z]+ +\S|(?:Since|So|Thus|Hence|Therefore|Answer)\b)/;

/** The answer that the box's content comes to, or `undefined` if the content is to be read as it is. */
export function inProse(content: string, wanted: Wanted): Found | string | undefined {
  if (content.length < 10 || content.length > WINDOW || !MAY_BE_PROSE.test(content)) return undefined;
  const text = asSentences(content);
  const inside = { ...wanted, cutOff: false };
  const stated = (said: string): string | undefined =>
    (cuedAnswer(said, 0, inside) ?? closingAnswer(`${said}.`, inside)).answer;

  const yesOrNo = /^(Yes|No), (?!.*\b(?:or|yes|no)\b)[a-z ]+\.?$/.exec(text)?.[1];
  const isProse = text.search(CORRECTS) > 0 || OPENS_SENTENCE.test(text);
  if (yesOrNo !== undefined || !isProse || wanted.kind() === "words") return yesOrNo;
  const correction = [...text.matchAll(CORRECTS)].at(-1);
  if (correction !== undefined && correction.index > 0) {
    const rest = text.slice(correction.index + correction[0].length).replace(/^[\s,.:!]+| \)$/g, "");
    return stated(rest) ?? { why: "the box takes its value back" };
  }
  if (hasNamedParts(text)) return undefined;
  const node = new Reading(content, "answer").nodes[0];
  return node?.kind === "set" || node?.kind === "bracketed" ? undefined : stated(text);
}

function asSentences(latex: string): string {
  return latex
    .replace(/(?<![_^]\{?)\\text(?:bf|it|rm)?\{([^{}]*)\}/g, " $1 ")
    .replace(/\\\\|\\ |\\q?quad\b/g, " ")
    .replace(/\\(?:Rightarrow|implies|therefore)\b/g, ", so ")
    .replace(/ {2,}/g, " ")
    .trim();
}
