// What a prompt says about the form of its answer.
import type { NodeOf } from "./nodes.js";
import { normalisedText } from "./parse/text.js";
import { show } from "./show.js";
import { unitNamed } from "./units.js";

/** The question comes last, after any instructions, examples and documents, or else first. */
const REACH = 4000;

function endsOf(prompt: string): string {
  return prompt.length > 2 * REACH ? `${prompt.slice(0, REACH)}\n${prompt.slice(-REACH)}` : prompt;
}

function questionOf(prompt: string): string {
  const text = endsOf(prompt);
  const end = text.indexOf("?") + 1;
  return text
    .slice(Math.max(0, end - 300), end)
    .split(/\. |\n/)
    .at(-1) as string;
}

const PLACES = new Map(
  Object.entries({ one: 1, tenth: 1, two: 2, hundredth: 2, cent: 2, penny: 2, three: 3, thousandth: 3, four: 4 }),
);

/** How many decimal places are asked for: 0 if it is only said to round, and `undefined` if not even that is. */
export function roundingAskedFor(prompt: string): number | undefined {
  const text = endsOf(prompt).toLowerCase();
  const [, count, nearest] = /\b(\d|[a-z]{3,4}) decimal|nearest ([a-z]+)/.exec(text) ?? [];
  const places = PLACES.get(count ?? nearest ?? "") ?? (Number(count) || undefined);
  const asks =
    /\b(?:round(?:ed|ing)?\b[^.\n]{0,40}\b(?:to|off)|nearest|significant (?:fig|dig)\w+|approximate|estimate)\b|保留.{1,3}位|精确到/;
  return places ?? (asks.test(text) ? 0 : undefined);
}

export function asksForExactness(prompt: string): boolean {
  return /\bexact (?:value|answer|form|result)|\bexactly[.?]/i.test(endsOf(prompt));
}

/** Whether the prompt has this very number. */
export function statesNumber(prompt: string, digits: string): boolean {
  return prompt.includes(digits) && (prompt.match(/\d(?:[\d,.]*\d)?/g)?.includes(digits) ?? false);
}

/** The words that may name the unit in which the answer is asked for, as "nm" does in "Give the wavelength in nm." */
export function unitAskedFor(prompt: string): string | undefined {
  return /(?:\bin (?:units of )?|\bunit (?:of the answer )?is )(?!(?:an?|the|each|one|that|this|all|total) |\d)([^\n,()?]{1,40}?)\)?[.?]\s*$/.exec(
    prompt.slice(-120),
  )?.[1];
}

/** The year that the question is about, if it names only one and does not count on from it. */
export function yearAskedFor(prompt: string): string | undefined {
  const question = questionOf(prompt);
  const years = new Set(question.match(/(?<!\d)(?:19|20)\d\d(?!\d)/g));
  const countsOn = /\b(?:if|given|later|earlier|after|before|since|from|ago|next|following|previous|prior|now)\b/i;
  return years.size === 1 && !countsOn.test(question) ? [...years][0] : undefined;
}

const COMPARES =
  /\b(?:more|less|fewer|than|by how|how (?:much|many)(?: \w+)? \w+er|extra|additional|further|differ|compar|chang|increas|decreas|rise|gr[eo]w|drop|fall|declin|gain|los[est]|sav[ei]|profit|exceed|short|need|left|remain|gap)/i;

/** Whether there is a question, and it asks for an amount and not for how far it is from another. */
export function asksForAmount(prompt: string): boolean {
  const question = questionOf(prompt);
  return question !== "" && !COMPARES.test(question);
}

export function asksForChange(prompt: string): boolean {
  return /\b(?:change|rise|drop|increase|decrease|difference)\b[^.]{0,80}[.?]\s*$/i.test(prompt.slice(-200));
}

export function asksForGain(prompt: string): boolean {
  const question = questionOf(prompt);
  return (
    /\b(?:income|profit|earnings|cash flow|growth)\b/i.test(question) &&
    !/\b(?:los[set]|de(?:fi|cr|cl)|fall|drop)/i.test(question)
  );
}

export function asksForDate(prompt: string): boolean {
  return /\b(?:wh(?:at|ich)(?: \w+){0,3} (?:year|date|day)|when (?:did|was|will|is|does))\b/i.test(endsOf(prompt));
}

/**
 * The scale word in which the answer is asked for, as in "in USD millions". A table's heading says the same of its own
 * figures, so it counts only for sums of money, and only if no question or instruction names a scale.
 */
export function scaleAskedFor(prompt: string, isMoney: boolean): string | undefined {
  if (!prompt.includes("illion") && !prompt.includes("housand")) return undefined;
  const asked = [
    ...endsOf(prompt).matchAll(
      /\b(?:in (?:units of )?(?:[A-Z]{2,3}\$? |\\?\$ ?)?|how many )(thousand|million|billion|trillion)s?\b(?=([^\n.?]{0,200}\?)?)/gi,
    ),
  ];
  const isRequest = ({ 2: question, index, input }: RegExpExecArray): boolean =>
    question !== undefined ||
    /\b(?:answer|express|give)\b[^.\n]*$|\? \(?$/i.test(input.slice(Math.max(0, index - 60), index));
  const isSum = isMoney && !/\b(?:EPS|per|price|each)\b/i.test(questionOf(prompt));
  return (asked.findLast(isRequest) ?? (isSum ? asked.at(-1) : undefined))?.[1]?.toLowerCase();
}

/** Whether the prompt has this expression and does not give its value, as "Find S/π" does. */
export function asksFor(prompt: string, expression: string): boolean {
  const wanted = normalisedText(expression);
  const parts = wanted === "" ? [] : normalisedText(prompt.slice(-500)).split(wanted);
  return parts.length > 1 && parts.slice(1).every((after) => !/^=[^?_\\]/.test(after));
}

export function statesQuantity(prompt: string, { unit, items: [value] }: NodeOf<"quantity">): boolean {
  const stated = endsOf(prompt).matchAll(
    /(?<![\d.,])(\d[\d,]*(?:\.\d+)?)(?:[\s$~{]|\\(?:text|mathrm|[,; )])){0,6}(?:square |cubic )?(°?\p{L}+)/gu,
  );
  const symbols = unit.replace(/\^\S+/g, "").split(" ");
  return [...stated].some(
    ([, digits = "", name = ""]) =>
      digits.replaceAll(",", "") === show(value) && symbols.includes(unitNamed(name) ?? name),
  );
}
