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

export function asksForRounding(prompt: string): boolean {
  return /\b(?:round(?:ed|ing)?\b[^.\n]{0,40}\b(?:to|off)|nearest|decimal places?|significant (?:fig|dig)\w+|approximate|estimate)\b|保留.{1,3}位|精确到/i.test(
    endsOf(prompt),
  );
}

export function asksForDate(prompt: string): boolean {
  return /\b(?:wh(?:at|ich)(?: \w+){0,3} (?:year|date|day)|when (?:did|was|will|is|does))\b/i.test(endsOf(prompt));
}

/**
 * The scale word in which the answer is asked for, as in "in USD millions". A table's heading says the same of its own
 * figures, so one in a question or an instruction outranks it.
 */
export function scaleAskedFor(prompt: string): string | undefined {
  if (!prompt.includes("illion") && !prompt.includes("housand")) return undefined;
  const asked = [
    ...endsOf(prompt).matchAll(
      /\b(?:in (?:units of )?(?:[A-Z]{2,3}\$? |\\?\$ ?)?|how many )(thousand|million|billion|trillion)s?\b(?=([^\n.?]{0,200}\?)?)/gi,
    ),
  ];
  const isRequest = ({ 2: question, index, input }: RegExpExecArray): boolean =>
    question !== undefined ||
    /\b(?:answer|express|give)\b[^.\n]*$|\? \(?$/i.test(input.slice(Math.max(0, index - 60), index));
  return (asked.findLast(isRequest) ?? asked.at(-1))?.[1]?.toLowerCase();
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
