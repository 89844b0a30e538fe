// The answer in a completion's closing sentence, for one that announces none.
import { words } from "../parse/vocabulary.js";
import {
  AFTER_COPULA,
  CHECK,
  CIRCUMSTANCE,
  CONCLUDES,
  DENIAL,
  DENIED_AFTER,
  DOUBT,
  MODIFIER,
  RECONSIDERS,
  SECOND_THOUGHT,
  UNSURE,
} from "./cues.js";
import { type Found, HEDGED, type Wanted, WINDOW } from "./found.js";
import { type Phrase, phrasesOf } from "./phrases.js";
import { type Sentence, sentencesOf, subjectOf } from "./sentences.js";

const MAX_PLEASANTRIES = 5;
const SUBORDINATE = words("after if since when because by with as given using from in for");
const NOT_STATED: Found = { why: "no final answer is stated", silent: true };

/** The value in the last sentence that has one, if the completion reads as having concluded. */
export function closingAnswer(completion: string, wanted: Wanted): Found {
  if (wanted.cutOff || breaksOff(completion)) return { why: "cut off before a final answer", silent: true };
  // The last line nearly always settles it.
  const line = completion.lastIndexOf("\n");
  const isShort = line > Math.max(0, completion.length - WINDOW);
  const found = isShort ? closingIn(completion.slice(line), wanted, false) : undefined;
  const paragraph = completion.length > WINDOW / 2 ? completion.lastIndexOf("\n\n", completion.length - 250) : 0;
  return (
    found ?? closingIn(completion.slice(Math.max(paragraph, completion.length - WINDOW, 0)), wanted, true) ?? NOT_STATED
  );
}

/** Whether a long completion stops in mid-sentence. A line that is only "1." opens a list. */
function breaksOff(completion: string): boolean {
  const ending = completion.slice(-200).trimEnd();
  const tail = ending.slice(-8);
  const isClosed = /(?:[.!?][)"*]*|\*\*|\$|\\[)\]]|[\u3000-\uffff])$/.test(tail) && !/\n *\d\.$/.test(tail);
  if (isClosed || completion.length <= 300) return false;
  const sentence = ending.split(/[.!?] |\n/).at(-1) ?? "";
  return !/^\W*(?:so|therefore|thus|hence)\b[^=]*\d\W?(?: \w+)?$/i.test(sentence);
}

/** Unless `whole`, the text may begin inside a formula or a list, so its first sentence must clearly begin there. */
function closingIn(text: string, wanted: Wanted, whole: boolean): Found | undefined {
  const sentences = sentencesOf(text);
  for (let index = sentences.length - 1; index >= Math.max(0, sentences.length - MAX_PLEASANTRIES); index--) {
    const sentence = sentences[index] as Sentence;
    const previous = sentences[index - 1];
    const said = text.slice(sentence.start, sentence.end);
    if (
      previous === undefined &&
      !whole &&
      (!/^[A-Z][a-z]+\b/.test(said) || CHECK.test(said) || SECOND_THOUGHT.test(said))
    )
      break;

    const isCheck = previous !== undefined && CHECK.test(said);
    const chosen = isCheck
      ? undefined
      : (chosenAmong(phrasesOf(sentence.pieces, wanted), wanted) ?? wordsIn(sentence, wanted));
    if (chosen === undefined) {
      if (RECONSIDERS.test(said) || UNSURE.test(said)) return NOT_STATED;
      continue;
    }
    if (sentence.pieces.at(-1)?.stop.includes("?") || !isAsserted(chosen)) return NOT_STATED;
    if (sentence.pieces.length > 3 && repeatsPrompt(said, wanted)) return { why: "the prompt is repeated" };
    if (previous !== undefined && (SECOND_THOUGHT.test(said) || (isBare(sentence) && isBare(previous)))) return HEDGED;
    return { answer: chosen.text, source: chosen.bold ? "the bold text" : "the closing sentence" };
  }
  return undefined;
}

function isAsserted({ before, after }: Phrase): boolean {
  const bare = before.startsWith("at ") ? `so ${before}` : before;
  return (
    !DOUBT.test(before) &&
    !DENIAL.test(before) &&
    !MODIFIER.test(bare) &&
    !DENIED_AFTER.test(after) &&
    !/^(?:is|does) ?n[o']t\b/.test(after)
  );
}

function repeatsPrompt(sentence: string, { prompt }: Wanted): boolean {
  const tight = (text: string): string => text.replace(/[\s$]|\\[()]/g, "");
  const firstWords = /^[a-z]+ [a-z]+/i.exec(sentence)?.[0] ?? "";
  return prompt().includes(firstWords) && tight(prompt()).includes(tight(sentence));
}

/** A value with at most its unit. */
function isBare({ pieces }: Sentence): boolean {
  return pieces.length <= 2 && pieces[0]?.math === true && !pieces[0].text.includes("=");
}

function chosenAmong(all: Phrase[], wanted: Wanted): Phrase | undefined {
  if (wanted.kind() === "option") {
    const options = all.filter(
      ({ text, bold, before }) =>
        /^\([A-H]\)/.test(text) || (/^[A-H]\b/.test(text) && (bold || /\b(?:option|choice)$/.test(before))),
    );
    if (options.length === 1) return options[0];
  }
  // A lone letter or an ordinal is usually a name, as in "City A" and "8th grade".
  const isValue = (text: string): boolean =>
    /[\d\\π∞]|\S[-+=]|[-+=] \S/.test(text) && !/^\d+(?:st|nd|rd|th)$/.test(text);
  const phrases = all.filter(({ text, bold, before }) => bold || isValue(text) || AFTER_COPULA.test(before));
  if (phrases.length <= 1) return phrases[0];
  const main = mainClause(phrases);
  return (
    boldAmong(phrases, wanted) ??
    main.find(({ after }) => /^(?:\w+ )?is (?:indeed )?(?:the|our|my) (?:correct|final|right|answer)/.test(after)) ??
    main.findLast(({ before, text }) => AFTER_COPULA.test(before) || /[=≈]/.test(text)) ??
    // "She earns $18 in 2 days": the number that the prompt did not give is the one worked out.
    main.find(({ text }) => !isGiven(text, wanted)) ??
    main[0]
  );
}

/** Of several, the one after the verb, else the first that the prompt did not give: "pay **$42** for **16 glasses**". */
function boldAmong(phrases: Phrase[], wanted: Wanted): Phrase | undefined {
  const bold = mainClause(phrases.filter(({ bold, before }) => bold && !/\bstep$/.test(before)));
  return (
    bold.findLast(({ before }) => AFTER_COPULA.test(before)) ??
    bold.find(({ text }) => !isGiven(text, wanted)) ??
    bold[0]
  );
}

/** Leaves out a clause that opens the sentence with a reason, and one that follows its value with a remark. */
function mainClause(phrases: Phrase[]): Phrase[] {
  const opening = phrases[0]?.before.replace(/^(?:so|therefore|thus|hence),? /, "").split(" ")[0] ?? "";
  const comma = phrases.findIndex(({ before }, index) => index > 0 && before.includes(","));
  const rest = SUBORDINATE.has(opening) && comma > 0 ? phrases.slice(comma) : phrases;
  const remark = rest.findIndex(({ before }, index) => {
    const previous = rest[index - 1];
    if (previous === undefined) return false;
    return (
      /\b(?:which|since|because|as|where)\b/.test(before) ||
      (AFTER_COPULA.test(previous.before) && CIRCUMSTANCE.test(before))
    );
  });
  return remark < 0 ? rest : rest.slice(0, remark);
}

function isGiven(text: string, { prompt }: Wanted): boolean {
  const number = /\d(?:[\d,.]*\d)?/g;
  const [digits] = text.match(number) ?? [];
  return digits !== undefined && prompt().includes(digits) && (prompt().match(number)?.includes(digits) ?? false);
}

/** For a reference in words: the bold ones, else a conclusion's subject or what follows its verb. */
function wordsIn(sentence: Sentence, wanted: Wanted): Phrase | undefined {
  const { pieces } = sentence;
  const bold = pieces.filter((piece) => piece.bold && piece.stop !== ":");
  const verb = pieces.findLastIndex(({ text }) => /^(?:is|are|was|be)$/.test(text));
  const concludes = CONCLUDES.test(pieces[0]?.text ?? "");
  const name = concludes && bold.length === 0 && wanted.kind() === "words" ? subjectOf(sentence) : undefined;
  if (name !== undefined) return { text: name, bold: false, before: "", after: "" };
  const said = bold.length > 0 ? bold : concludes && verb >= 0 ? pieces.slice(verb + 1) : [];
  if (said.length === 0 || wanted.kind() !== "words") return undefined;
  const before = pieces
    .slice(0, pieces.indexOf(said[0] as (typeof pieces)[number]))
    .map(({ text }) => text.toLowerCase());
  return { text: said.map(({ text }) => text).join(" "), bold: bold.length > 0, before: before.join(" "), after: "" };
}
