import * as z from "zod";
import { asDecoded } from "../../transcript/decoded.js";
import type { RewardDetails } from "../define.js";
import { defineReward } from "../define.js";
import { asText } from "../reading/answers.js";
import { SPACES, strip, tail } from "../reading/python-text.js";
import { boxAt, deletions, NOT_TEXT, type Rewrite, rewritten, verlReference, WINDOW } from "./common.js";

const BOX_WINDOW = 100;
const ANSWER_LINE = new RegExp(`answer[${SPACES}]*:[${SPACES}]*([^\\n]+)`, "giu");
/** verl compares this in place of a missing answer. */
const INVALID = "[INVALID]";

export const verlDapo = defineReward({
  name: "verl-dapo",
  description: 'verl\'s DAPO score, quirks included: 1 or -1 for what follows the last "Answer:", as normalised text.',
  options: z.object({
    strict_box_verify: z.boolean().default(false).describe("Compare the last \\boxed{} instead, unnormalised."),
    box_fallback: z.boolean().default(false).describe('Do that only where there is no "Answer:", as newer verl does.'),
    eos_token: z.string().min(1).optional().describe("A token to remove from the end first, such as <|im_end|>."),
    last_message: z.boolean().default(false).describe("Read only a chat's last reply, as LoongSage does."),
  }),
  score(reply, reference, rollout, { strict_box_verify, box_fallback, eos_token, last_message }) {
    const completion = last_message ? reply : asDecoded(rollout.completion);
    const { text, isText } = verlReference(reference, rollout);
    const ending = tail(withoutToken(completion, eos_token), WINDOW);
    const stated = normalised([...ending.matchAll(ANSWER_LINE)].at(-1)?.[1] ?? INVALID);
    const boxed = strict_box_verify || (box_fallback && stated === INVALID) ? lastBox(ending) : undefined;
    if (boxed !== undefined) {
      if (!isText) return verdict(false, { answer: boxed, explanation: NOT_TEXT });
      return verdict(boxed === text, { answer: boxed, trace: asText(boxed, text, "identical text") });
    }
    if (strict_box_verify) return verdict(false, { explanation: "no closed \\boxed{} near the end" });
    const expected = normalised(text);
    if (stated === INVALID) return verdict(stated === expected, { explanation: 'no "Answer:" near the end' });
    return verdict(stated === expected, {
      answer: stated,
      trace: asText(stated, expected, "identical normalised text"),
    });
  },
});

function verdict(correct: boolean, details: Omit<RewardDetails, "value">): RewardDetails {
  return { value: correct ? 1 : -1, correct, metrics: { acc: Number(correct) }, ...details };
}

function lastBox(text: string): string | undefined {
  const last = tail(text, BOX_WINDOW);
  return boxAt(last, last.lastIndexOf("\\boxed{"));
}

function withoutToken(text: string, token: string | undefined): string {
  return token !== undefined && text.trimEnd().endsWith(token) ? text.trimEnd().slice(0, -token.length) : text;
}

const UNITS_AND_NOISE = String.raw`square ways integers dollars mph inches hours km units \ldots sue points feet minutes
  digits cents degrees cm gm pounds meters meals edges students childrentickets multiples \text{s} \text{.}`;
const REWRITES: Rewrite[] = [
  ...deletions("an ", "a "),
  [".$", "$"],
  ...deletions("\\$", "\\ ", " "),
  ["mbox", "text"],
  [",\\text{and}", ","],
  ["\\text{and}", ","],
  ["\\text{m}", "\\text{}"],
  ...deletions(...UNITS_AND_NOISE.split(/\s+/), "\\text{\ns}", "\\text{}^2", "\\text{}^3", "\\text{\n}", "\\text{}"),
  ...deletions("\\mathrm{th}", "^\\circ", "^{\\circ}", "\\;", ",\\!", "{,}", '"', "\\dots"),
];
const WRAPPERS = [/\\text\{([^\n}]*)\}/g, /\\textbf\{([^\n}]*)\}/g, /\\overline\{([^\n}]*)\}/g, /\\boxed\{([^\n]*)\}/g];
/** `str.isdigit` also accepts superscript, subscript and enclosed digits. */
const DIGITS =
  /^[\p{Nd}²³¹፩-፱᧚⁰⁴-⁹₀-₉①-⑨⑴-⑼⒈-⒐⓪⓵-⓽⓿❶-❾➀-➈➊-➒\u{10a40}-\u{10a43}\u{10e60}-\u{10e68}\u{11052}-\u{1105a}\u{1f100}-\u{1f10a}]+$/u;

function normalised(raw: string): string {
  const lines = rewritten(raw.slice(raw.lastIndexOf("=") + 1), REWRITES).split("\n");
  const formulas = lines.map((line) => /\$[^$]*\$/.exec(line)?.[0] ?? line).join("\n");
  const text = WRAPPERS.reduce((result, wrapper) => result.replace(wrapper, "$1"), formulas)
    .replace(/frac([^{])([^\n])/gu, "frac{$1}{$2}")
    .replace(/sqrt([^{])/gu, "sqrt{$1}")
    .replaceAll("$", "");
  const ungrouped = text.replaceAll(",", "");
  return DIGITS.test(ungrouped) ? ungrouped : strip(text);
}
