// Answers given in words: after a cue such as "the answer is", or in the closing sentence.
import { words } from "../parse/vocabulary.js";
import { type Found, HEDGED, isEcho, RETRACTION, type Wanted } from "./found.js";
import { type Phrase, phrasesOf } from "./phrases.js";
import { type Sentence, sentencesOf } from "./sentences.js";

/** How far back a cue or a closing sentence is looked for, and how far on from a cue its statement is read. */
const WINDOW = 1000;
const MAX_CUES = 8;
const MAX_PLEASANTRIES = 5;

const CUE =
  /^A:|\banswers?(?: to [^.:\n]{1,60}?)?[*"]*(?: (?:is|are|(?:should|must|would|will) be)\b| ?[:=]|\n)|答案[是为：]/gim;
const FILLER =
  "indeed|definitely|exactly|approximately|about|roughly|around|just|simply|therefore|thus|then|still|also|actually|clearly|equal to|option|choice";
const ONLY_FILLERS = new RegExp(`^(?:[ ,:]|${FILLER})*$`);
const AFTER_COPULA = new RegExp(
  String.raw`(?:\b(?:is|are|was|were|be|equals?|get|gives?|yields?|obtain)|:)(?:[ ,:]|${FILLER})*$`,
);
const DOUBT =
  /\b(?:if|suppose|assum\w+|whether|(?:could|might|may) (?:also )?be|maybe|perhaps|possibly|try|let's|let me|let us)\b[^,]*$/i;
const DENIAL = /(?:\b(?:not|never|cannot|neither)|n't)(?: (?:be|equal|to|get|have|has|exactly|really|quite|just))*$/;
const BOUND = /\b(?:(?:more|less|fewer|greater|larger|smaller) than|between|over|under|above|below)$/;
const DENIED_AFTER = /^(?:\w+ )?(?:(?:is|are|does|can|would) ?(?:not|n't)|is (?:wrong|incorrect|impossible))\b/;
const SECOND_THOUGHT = /^\W*(?:or|maybe|perhaps|alternatively|it (?:could|might) (?:also )?be)\b/i;
const UNSURE =
  /\b(?:but|however|hmm|not sure|unsure|cannot|can't|could not|couldn't|let me (?!know)|let's|alternatively)\b/i;
const CHECK = /^\W*(?:check|checking|verif\w+|note|to (?:verify|check|confirm))\b|[✓✔]/i;
const SUBORDINATE = words("after if since when because by with as given using from in for");

const NOT_STATED: Found = { why: "no final answer is stated" };

export interface Stated {
  found: Found;
  /** Where its cue begins. */
  start: number;
}

/** The last `#### 18`. */
export function hashedAnswer(text: string, from: number, wanted: Wanted): Stated | undefined {
  if (!text.includes("####", from)) return undefined;
  for (let start = text.lastIndexOf("####"), tries = 0; start >= from && tries < MAX_CUES; tries++) {
    const statement = text.slice(start + 4, start + WINDOW);
    // Markdown's headings begin the same way, with the working below them.
    const isHeading = /^[ *]*(?:\d+(?:[.):]|st|nd|rd|th) +\**[a-z]{2}|[a-z]{2}).*\n\s*\S/i.test(statement);
    const line = /^\s*.*\n?/.exec(statement)?.[0] ?? "";
    const found = isHeading ? undefined : statedIn(line, "####", wanted);
    if (found !== undefined && !isEcho(text, start, start + 4 + statement.search(/\n|$/), wanted)) {
      const previous = /#### ?(\S+)[\s,]*(?:or\s+)?$/.exec(text.slice(Math.max(0, start - 40), start))?.[1];
      return { found: previous !== undefined && previous !== found.answer ? HEDGED : found, start };
    }
    start = start === 0 ? -1 : text.lastIndexOf("####", start - 1);
  }
  return undefined;
}

/** The last "the answer is …" that is neither supposed nor taken back. */
export function cuedAnswer(text: string, from: number, wanted: Wanted): Stated | undefined {
  const cues: [start: number, end: number][] = [];
  const near = Math.max(from, text.length - WINDOW);
  const search = (start: number, end: number): void => {
    for (const cue of text.slice(start, end).matchAll(CUE)) cues.push([start + cue.index, start + cue.index + cue[0].length]);
  };
  // Only a final answer holds from further back.
  const final = Math.max(...["inal answer", "inal Answer"].map((words) => (text.includes(words, from) ? text.lastIndexOf(words, near - 6) : -1)));
  if (final >= from && final < near - 5) search(final, final + 80);
  search(near, text.length);
  for (const [start, end] of cues.slice(-MAX_CUES).reverse()) {
    const lead = /[^.!?\n]*$/.exec(text.slice(Math.max(0, start - 80), start))?.[0] ?? "";
    const found = DOUBT.test(lead) ? undefined : statedIn(text.slice(end, end + WINDOW), "the stated answer", wanted);
    if (found === undefined || isEcho(text, start, end + (found.answer?.length ?? 0), wanted)) continue;
    if (RETRACTION.test(text.slice(end, end + WINDOW).replace(/\b(?:no|any|without) (?:mistake|error)/g, "")))
      return undefined;
    return { found: /\bor(?: \w+){0,3} $|^\W*or\b/i.test(lead) ? HEDGED : found, start };
  }
  return undefined;
}

/** Reads what follows a cue. Gives `undefined` unless an answer follows at once. */
function statedIn(statement: string, source: string, wanted: Wanted): Found | undefined {
  const [sentence, next] = sentencesOf(statement, 2);
  if (sentence === undefined || sentence.pieces.at(-1)?.stop.includes("?")) return undefined;
  if (wanted.cutOff && !sentence.complete && sentence.end === statement.length) return undefined;
  const [first, second] = phrasesOf(sentence.pieces, wanted);
  if (first === undefined || (wanted.kind() === "words" && first.before !== "")) {
    const said =
      /^[^,.;(\n]*/.exec(statement.slice(sentence.start, sentence.end))?.[0].replaceAll("*", "").trim() ?? "";
    const isAnswer =
      wanted.kind() === "words" ||
      (/^(?:[a-z]+(?:-[a-z]+)?|no .*solutions?|all real.*)$/i.test(said) &&
        !/correct|right|unique|known|below|follows|above|clear/.test(said));
    return isAnswer && said !== "" ? { answer: said, source } : undefined;
  }
  if (DENIAL.test(first.before) || BOUND.test(first.before) || /\bat (?:least|most)$/.test(first.before)) {
    return { why: "the stated answer is not one value" };
  }
  // "Answer: 16 eggs are laid" opens a solution.
  if (!ONLY_FILLERS.test(first.before) || /^(?:\w+ ){1,2}(?:is|are|was|were)\b/.test(first.after)) return undefined;
  if (next !== undefined && offersAnother(statement, next)) return HEDGED;
  // "9 eggs × $2 = $18" states its result.
  const isWorking = second !== undefined && /^[-+*/×x÷=].*=|^=/.test(second.text);
  return { answer: isWorking ? second.text : first.text, source };
}

function offersAnother(text: string, { start, end, pieces }: Sentence): boolean {
  return SECOND_THOUGHT.test(text.slice(start, end)) && pieces.some(({ math }) => math);
}

/** The value in the last sentence that has one, if the completion reads as having concluded. */
export function closingAnswer(completion: string, wanted: Wanted): Found {
  if (wanted.cutOff) return { why: "cut off before a final answer" };
  // A long completion that stops in mid-sentence was cut off. A line that is only "1." opens a list.
  const ending = completion.slice(-200).trimEnd();
  const isOpen = completion.length > 300 && (!/[.!?。$*\])}"”\u0100-\uffff]$/.test(ending) || /\n *\d\.$/.test(ending));
  if (isOpen && !/(?:^|[.!?\n])\W*\b(?:so|therefore|thus|hence)\b(?:[^=.\n]|\.\d)*\d\W?(?: \w+)?$/i.test(ending)) return NOT_STATED;
  // The last paragraphs nearly always settle it.
  const paragraph = completion.lastIndexOf("\n\n", completion.length - 120);
  const near = paragraph > completion.length - WINDOW ? closingIn(completion.slice(paragraph), wanted, false) : undefined;
  return near ?? closingIn(completion.slice(-WINDOW), wanted, true) ?? NOT_STATED;
}

/** Unless `whole`, the text may begin inside a formula or a list, so its first sentence counts only if it clearly begins there. */
function closingIn(text: string, wanted: Wanted, whole: boolean): Found | undefined {
  const sentences = sentencesOf(text);
  for (const [index, sentence] of [...sentences.entries()].slice(-MAX_PLEASANTRIES).reverse()) {
    if (index === 0 && !whole && (!/^[A-Z][a-z]+\b/.test(sentence.pieces[0]?.text ?? "") || CHECK.test(text) || SECOND_THOUGHT.test(text))) break;
    const said = text.slice(sentence.start, sentence.end);
    const phrases = phrasesOf(sentence.pieces, wanted);
    const chosen =
      CHECK.test(said) && index > 0 ? undefined : (chosenAmong(phrases, wanted) ?? wordsIn(sentence, wanted));
    if (chosen === undefined) {
      if (RETRACTION.test(said.replace(/\b(?:no|any) (?:mistake|error)/, "")) || UNSURE.test(said)) return NOT_STATED;
      continue;
    }
    if (sentence.pieces.at(-1)?.stop.includes("?") || DOUBT.test(chosen.before)) return NOT_STATED;
    if (DENIAL.test(chosen.before) || DENIED_AFTER.test(chosen.after) || BOUND.test(chosen.before)) return NOT_STATED;
    if (sentence.pieces.length > 3 && wanted.prompt().includes(said)) return { why: "the prompt is repeated" };
    if (index > 0 && (SECOND_THOUGHT.test(said) || (isBare(sentence) && isBare(sentences[index - 1] as Sentence))))
      return HEDGED;
    return { answer: chosen.text, source: chosen.bold ? "the bold text" : "the closing sentence" };
  }
  return undefined;
}

/** A value with at most its unit. */
function isBare({ pieces }: Sentence): boolean {
  return pieces.length <= 2 && pieces[0]?.math === true && !pieces[0].text.includes("=");
}

function chosenAmong(all: Phrase[], wanted: Wanted): Phrase | undefined {
  // A lone letter or an ordinal is usually a name, as in "City A" and "8th grade".
  const isValue = (text: string): boolean =>
    /[\d\\π∞]|\S[-+=]|[-+=] \S|^\([A-H]\)/.test(text) && !/^\d+(?:st|nd|rd|th)$/.test(text);
  const phrases = all.filter(({ text, bold, before }) => bold || AFTER_COPULA.test(before) || isValue(text));
  const bold = phrases.findLast((phrase) => phrase.bold && !/\bstep$/.test(phrase.before));
  if (bold !== undefined) return bold;

  const aside = phrases.findIndex(
    ({ before }, index) => index > 0 && /\b(?:which|since|because|as|where)\b/.test(before),
  );
  let main = aside < 0 ? phrases : phrases.slice(0, aside);
  const opening = main[0]?.before.replace(/^(?:so|therefore|thus|hence),? /, "").split(" ")[0] ?? "";
  const clause = main.findIndex(({ before }, index) => index > 0 && before.includes(","));
  if (SUBORDINATE.has(opening) && clause > 0) main = main.slice(clause);

  // "She earns $18 in 2 days": the number that the prompt did not give is the one worked out.
  const isGiven = ({ text }: Phrase): boolean => {
    const digits = /\d[\d,.]*\d|\d/.exec(text)?.[0];
    return (
      digits !== undefined && new RegExp(`(?<![\\d.])${digits.replaceAll(".", "\\.")}(?!\\.?\\d)`).test(wanted.prompt())
    );
  };
  return (
    main.find(({ after }) => /^(?:\w+ )?is (?:indeed )?(?:the|our|my) (?:correct|final|right|answer)/.test(after)) ??
    main.findLast(({ before, text }) => AFTER_COPULA.test(before) || /[=≈]/.test(text)) ??
    main.find((phrase) => !isGiven(phrase)) ??
    main[0]
  );
}

/** For a reference in words: the bold ones, or those that end the sentence after its verb. */
function wordsIn({ pieces }: Sentence, wanted: Wanted): Phrase | undefined {
  if (wanted.kind() !== "words") return undefined;
  const bold = pieces.filter((piece) => piece.bold && piece.stop !== ":");
  const verb = pieces.findLastIndex(({ text }) => /^(?:is|are|was|be)$/.test(text));
  const concludes = /^(?:so|therefore|thus|hence)$/i.test(pieces[0]?.text ?? "");
  const said = bold.length > 0 ? bold : concludes && verb >= 0 ? pieces.slice(verb + 1) : [];
  return said.length === 0
    ? undefined
    : { text: said.map(({ text }) => text).join(" "), bold: bold.length > 0, before: "", after: "" };
}
