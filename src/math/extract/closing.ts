// The answer in a completion's closing sentence, for one that announces none.
import { asksForGain } from "../prompt.js";
import { answersAnother, chosenAmong } from "./choose.js";
import {
  CHECK,
  CONCLUDES,
  DECLINES,
  DENIAL,
  DENIED_AFTER,
  DOUBT,
  ENGLISH_WORD,
  isSupposed,
  MODIFIER,
  RECONSIDERS,
  SECOND_THOUGHT,
  UNSURE,
} from "./cues.js";
import { type Found, HEDGED, isEcho, SUPPOSED, type Wanted, WINDOW } from "./found.js";
import { type Phrase, phrasesOf } from "./phrases.js";
import { type Sentence, sentencesOf, subjectOf } from "./sentences.js";

const MAX_PLEASANTRIES = 5;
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

/** Last lines that need no full stop: a conclusion, and a result that its unit or a remark in brackets rounds off. */
const FINISHED_LINES = [
  /^\W*(?:so|therefore|thus|hence)\b[^=]*\d\W?(?: \w+)?$/i,
  /(?:[=≈]|\bis) ?\W{0,2}\d[\d.,/]*(?:\$|\\\))?%? (?:\([a-z][^()]*\)|(?:square |cubic )?(?:[a-z]{3,}s|[ck]?m|kg|feet))$/,
];

/** Whether a long completion stops in mid-sentence. A line that is only "1." opens a list. */
function breaksOff(completion: string): boolean {
  const ending = completion.slice(-200).replace(/[\s□∎■]{1,20}$/, "");
  const tail = ending.slice(-8);
  const isClosed = /(?:[.!?][)"*]*|\*\*|\$|\\[)\]]|[\u3000-\uffff])$/.test(tail) && !/\n *\d\.$/.test(tail);
  if (isClosed || completion.length <= 300) return false;
  const sentence = ending.split(/[.!?] |\n/).at(-1) ?? "";
  return !FINISHED_LINES.some((line) => line.test(sentence));
}

/** Unless `whole`, the text may begin inside a formula or a list, so its first sentence must clearly begin there. */
function closingIn(text: string, wanted: Wanted, whole: boolean): Found | undefined {
  const sentences = sentencesOf(text);
  let ruledOut = "";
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
    const phrases = isCheck ? [] : phrasesOf(sentence.pieces, wanted);
    const chosen = isCheck ? undefined : (chosenAmong(phrases, wanted) ?? wordsIn(sentence, wanted));
    if (chosen === undefined) {
      if (RECONSIDERS.test(said) || UNSURE.test(said)) return NOT_STATED;
      continue;
    }
    // "D. It cannot be A or B" rules out the others.
    if (wanted.kind() === "option" && ruledOut === "" && DENIAL.test(chosen.before)) {
      ruledOut = chosen.text;
      continue;
    }
    if (sentence.pieces.at(-1)?.stop.includes("?") || !isAsserted(chosen)) return NOT_STATED;
    if (ruledOut !== "" && (!/^\(?[A-J]\)?$/.test(chosen.text) || ruledOut.includes(chosen.text.replace(/[()]/g, ""))))
      return NOT_STATED;
    if (answersAnother(chosen, phrases, wanted)) return { why: "the last sentence answers another question" };
    if (isSupposed(text, sentence.start, sentence.end)) return SUPPOSED;
    if (
      DECLINES.test(text.slice(Math.max(0, sentence.start - 200), sentence.end)) &&
      !/\b(?:so|therefore|thus|hence|however|but)\b/i.test(said)
    )
      return { why: "the completion declines to answer" };
    if (!wanted.translated && !isUnderstood(sentence, chosen, text))
      return { why: "the wording of the last sentence is not understood" };
    if (sentence.pieces.length > 3 ? repeatsPrompt(said, wanted) : isEcho(text, sentence.start, sentence.end, wanted))
      return { why: "the prompt is repeated" };
    if (previous !== undefined && (SECOND_THOUGHT.test(said) || (isBare(sentence) && isBare(previous)))) return HEDGED;
    return { answer: signed(chosen, wanted), source: chosen.bold ? "the bold text" : "the closing sentence" };
  }
  return undefined;
}

const LOSS =
  /\b(?:(?:loss|deficit|outflow|decrease|decline) of|(?:decreased|declined|fell|dropped) by)(?: approximately| about)?$/;

/** "A loss of $312" is -312 where a profit is asked for. Otherwise it keeps its word, and may be either. */
function signed({ text, before }: Phrase, { prompt }: Wanted): string {
  if (!LOSS.test(before) || text.startsWith("-")) return text;
  return asksForGain(prompt()) ? `-${text}` : `${text} decrease`;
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

/** In a language that has not been put into English, any word might be a denial. */
function isUnderstood({ pieces }: Sentence, { before, after }: Phrase, passage: string): boolean {
  const isLabelled = /(?:^|:)$/.test(before) && !after.includes(" ");
  if (isLabelled || pieces.some(({ text }) => /[=≈]/.test(text))) return true;
  const said = pieces.flatMap((piece) => (piece.math ? [] : [piece.text])).join(" ");
  return ENGLISH_WORD.test(/[^\0-~’]/.test(said) ? said : passage);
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
