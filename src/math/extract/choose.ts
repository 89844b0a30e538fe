// Which of a sentence's values is the one that it states.
import { words } from "../parse/vocabulary.js";
import { asksForAmount, asksForDate, statesNumber, yearAskedFor } from "../prompt.js";
import { AFTER_COPULA, CIRCUMSTANCE, MONTH } from "./cues.js";
import type { Wanted } from "./found.js";
import type { Phrase } from "./phrases.js";

const SUBORDINATE = words("after if since when because by with as given using from in for");
const YEAR = /^(?:FY ?)?((?:19|20)\d\d)$/;
const AFTER_MONTH = new RegExp(String.raw`\b${MONTH}$`);
const BEFORE_MONTH = new RegExp(String.raw`^${MONTH}\b`);

export function chosenAmong(all: Phrase[], wanted: Wanted): Phrase | undefined {
  if (wanted.kind() === "option") {
    const options = all.filter(
      ({ text, bold, before, after }) =>
        /^\([A-J]\)/.test(text) ||
        (/^[A-J]\b/.test(text) && (bold || /\b(?:option|choice)$/.test(before))) ||
        (/^[A-J]$/.test(text) && before === "" && after === ""),
    );
    if (options.length === 1) return options[0];
  }
  const phrases = withoutDates(all, wanted).filter(
    ({ text, bold, before }) => bold || isValue(text) || AFTER_COPULA.test(before),
  );
  if (phrases.length <= 1) return phrases[0];
  const dated = datedValues(all);
  if (dated.size > 1) return dated.get(yearAskedFor(wanted.prompt()) ?? "");
  const main = mainClause(phrases);
  return (
    boldAmong(phrases, wanted) ??
    main.find(({ after }) => /^(?:\w+ )?is (?:indeed )?(?:the|our|my) (?:correct|final|right|answer)/.test(after)) ??
    // "There are 4 multiples: 6, 12, 18 and 24" gives a count, and then the items.
    main.find(
      ({ before }) =>
        /\bthere (?:is|are)$/.test(before) &&
        /:$/.test(main.at(-1)?.before ?? "") &&
        /,/.test(main.at(-1)?.text ?? "") &&
        wanted.parts() === 1,
    ) ??
    // In "the curve y = 1/x has 2 asymptotes", the equation is the subject.
    main.findLast(
      ({ before, text, after }) => AFTER_COPULA.test(before) || (/[=≈]/.test(text) && !/^ha(?:s|ve)\b/.test(after)),
    ) ??
    main.find(({ before }) => /^ha(?:s|ve)\b/.test(before)) ??
    // "She earns $18 in 2 days": the number that the prompt did not give is the one worked out.
    main.find(({ text }) => !isGiven(text, wanted)) ??
    main[0]
  );
}

/** The values of "$420 million in FY2020 and $515 million in FY2021", by their years. */
function datedValues(phrases: Phrase[]): Map<string, Phrase> {
  const dated = new Map<string, Phrase>();
  for (const [index, { text, before }] of phrases.entries()) {
    const year = YEAR.exec(text)?.[1];
    const value = phrases[index - 1];
    if (year !== undefined && value !== undefined && /\b(?:in|for)(?: fy| fiscal(?: year)?)?$/.test(before))
      dated.set(year, value);
  }
  // A sentence with a third value, such as the change, is about that.
  return 2 * dated.size === phrases.length ? dated : new Map();
}

/** Whether a sentence's one value answers another question: it is another year's, or a difference for an amount. */
export function answersAnother(chosen: Phrase, phrases: Phrase[], { prompt }: Wanted): boolean {
  if (/^(?:\w+ )?(?:more|less|fewer|higher|lower|greater) than\b/.test(chosen.after)) return asksForAmount(prompt());
  if (phrases.length < 2 || phrases.some((phrase) => phrase !== chosen && !YEAR.test(phrase.text))) return false;
  const at = phrases.indexOf(chosen);
  const isDatedBefore =
    /^(?:,[\w' ]*)? ?\b(?:is|was|were)$/.test(chosen.before) && !/\b(?:so|thus)\b/.test(chosen.before);
  const date = /^(?:\w+ )?(?:in|for)$/.test(chosen.after)
    ? phrases[at + 1]
    : isDatedBefore
      ? phrases[at - 1]
      : undefined;
  const year = YEAR.exec(date?.text ?? "")?.[1];
  return year !== undefined && year !== (yearAskedFor(prompt()) ?? year);
}

/** A lone letter or an ordinal is usually a name, as in "City A" and "8th grade". */
function isValue(text: string): boolean {
  return /[\d\\π∞]|\S[-+=]|[-+=] \S/.test(text) && !/^\d+(?:st|nd|rd|th)$/.test(text);
}

/** A date says when the value holds, unless a date is asked for. A year alone may also be the answer. */
function withoutDates(phrases: Phrase[], wanted: Wanted): Phrase[] {
  const isDate = ({ text, before, after }: Phrase, index: number): boolean =>
    /^(?:FY|Q)\d|^10-[KQ]$/.test(text) ||
    (/^\d\d?(?:, \d{4})?$|^\d{4}$/.test(text) && (AFTER_MONTH.test(before) || BEFORE_MONTH.test(after))) ||
    (/^\d{4}$/.test(text) && before === "," && AFTER_MONTH.test(phrases[index - 1]?.before ?? "")) ||
    (/^(?:19|20)\d\d$/.test(text) &&
      phrases.length > 1 &&
      /\b(?:in|for|of|year|fy|fiscal|from|since|during)$/.test(before));
  const kept = phrases.filter((phrase, index) => phrase.bold || !isDate(phrase, index));
  return kept.length === phrases.length || asksForDate(wanted.prompt()) ? phrases : kept;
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

/** Leaves out what leads up to the last "so", an opening reason, and a remark that follows the value. */
function mainClause(all: Phrase[]): Phrase[] {
  const conclusion = all.findLastIndex(({ before }) =>
    /(?:^|[,;] |\band )(?:so|therefore|thus|hence)\b(?! that| far)/.test(before),
  );
  // In "rose from 5 to 8", the value is where it ends.
  const isStart = ({ before, after }: Phrase): boolean => /\b(?:from|by)$/.test(before) && /^(?:\S+ )?to$/.test(after);
  const phrases = all.slice(Math.max(conclusion, 0)).filter((phrase, index) => index > 0 || !isStart(phrase));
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
  const digits = /\d(?:[\d,.]*\d)?/.exec(text)?.[0];
  return digits !== undefined && statesNumber(prompt(), digits);
}
