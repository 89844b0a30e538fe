// A box that holds sentences rather than a bare answer.
import { CORRECTS } from "./cues.js";
import { type Found, type Wanted, WINDOW } from "./found.js";
import { cuedAnswer, hasNamedParts } from "./stated.js";

const MAY_BE_PROSE = new RegExp(
  String.raw`^(?:\\text\w*\{ ?)?(?:[A-Z][a-z]+|all|every|any)\b[},:\\ ]|${CORRECTS.source}`,
);
/** The words after which a sentence gives its value. After any others, as in "All powers of 2", it is part of a description. */
const LEADS_TO_VALUE =
  /\b(?:is|are|be|equals?|get|has|have|needs?)\b|^(?:Answer|Largest|Smallest|Maximum|Minimum|Only)\b:?|^(?:[Aa]ll|[Ee]very|[Aa]ny)(?: positive| real)?(?: integers?| numbers?| reals?)?(?= \w ?(?:[<>≤≥≠∈]|\\(?:[lgn]e|in)))/;
const BEFORE_CONCLUSION = /^.*(?:\. (?=[A-Z])|\b(?:[Ss]o|[Tt]hus|[Hh]ence|[Tt]herefore)\b,?)/;

/** The answer that the box's content comes to, or `undefined` if the content is to be read as it is. */
export function inProse(content: string, wanted: Wanted): Found | string | undefined {
  if (content.length < 10 || content.length > WINDOW || !MAY_BE_PROSE.test(content)) return undefined;
  const text = asSentences(content);
  const yesOrNo = /^(Yes|No), (?!.*\b(?:or|yes|no)\b)[a-z ]+\.?$/.exec(text)?.[1];
  if (yesOrNo !== undefined || wanted.kind() === "words" || hasNamedParts(text)) return yesOrNo;
  const correction = [...text.matchAll(CORRECTS)].at(-1);
  if (!correction?.index) return concluded(text, wanted);
  const rest = text.slice(correction.index + correction[0].length).replace(/^[\s,.:!]+| \)$/g, "");
  return concluded(`So ${rest}`, wanted) ?? { why: "the box takes its value back" };
}

/** The value that the last sentence states, if nothing is added to it in words. */
function concluded(text: string, wanted: Wanted): string | undefined {
  const last = text.replace(BEFORE_CONCLUSION, "").trim();
  const lead = LEADS_TO_VALUE.exec(last);
  if (lead === null && last === text) return undefined;
  const said = lead === null ? last : last.slice(lead.index + lead[0].length);
  if (
    /\b(?:not|no|never|cannot|if)\b/.test(last) ||
    /\b(?:and|or|except|where|with) [a-z]{2}|\b(?:odd|even)\b/.test(said)
  )
    return undefined;
  const answer = cuedAnswer(`Answer: ${said}`, 0, { ...wanted, cutOff: false })?.answer;
  return /^[a-z -]{3,}$/i.test(answer ?? "") ? undefined : answer;
}

function asSentences(latex: string): string {
  return latex
    .replace(/(?<![_^]\{?)\\text(?:bf|it|rm)?\{([^{}]*)\}/g, " $1 ")
    .replace(/\\\\|\\ |\\q?quad\b/g, " ")
    .replace(/\\(?:Rightarrow|implies|therefore)\b/g, ", so ")
    .replace(/ {2,}/g, " ")
    .trim();
}
