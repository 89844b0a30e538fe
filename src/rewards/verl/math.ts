import { asDecoded } from "../../transcript/decoded.js";
import { defineReward } from "../define.js";
import { asText } from "../reading/answers.js";
import { noAnswer } from "../reading/reasoning.js";
import { boxAt, deletions, NOT_TEXT, type Rewrite, rewritten, verlReference } from "./common.js";

export const verlMath = defineReward({
  name: "verl-math",
  description: "verl's MATH score, quirks included: the last \\boxed{}, compared as normalised text.",
  score(_text, reference, rollout) {
    const completion = asDecoded(rollout.completion);
    const { text, isText } = verlReference(reference, rollout);
    const answer = lastBox(completion);
    if (answer === undefined) return noAnswer("there is no closed \\boxed{} last");
    if (!isText) return { value: 0, answer, explanation: NOT_TEXT };
    const [given, expected] = [normalised(answer), normalised(text)];
    if (given === undefined || expected === undefined) {
      return {
        value: answer === text,
        answer,
        trace: asText(answer, text, "identical text, since normalising failed"),
      };
    }
    return { value: given === expected, answer, trace: asText(given, expected, "identical normalised text") };
  },
});

/** `\boxed` before a space wins wherever it is, and runs to the next dollar sign. */
function lastBox(text: string): string | undefined {
  const spaced = text.lastIndexOf("\\boxed ");
  if (spaced < 0) return boxAt(text, text.lastIndexOf("\\boxed"));
  return text.slice(spaced + "\\boxed ".length).split("$", 1)[0];
}

const BEFORE_UNITS: Rewrite[] = [
  ...deletions("\n", "\\!"),
  ["\\\\", "\\"],
  ["tfrac", "frac"],
  ["dfrac", "frac"],
  ...deletions("\\left", "\\right", "^{\\circ}", "^\\circ", "\\$"),
];
const AFTER_UNITS: Rewrite[] = [...deletions("\\\\%", "\\%"), [" .", " 0."], ["{.", "{0."]];
const SHORT_LEFT_SIDE = /^[^=]{0,2}=(?=[^=]*$)/u;
const BARE_ROOT = /\\sqrt(?:$|\\sqrt)/;
/** Integers as Python prints them. It reads none of more than 4300 digits. */
const INTEGER_RATIO = /^(0|-?[1-9]\d{0,4299})\/(0|-?[1-9]\d{0,4299})$/;

/** `undefined` where verl's normalisation raises. */
function normalised(raw: string): string | undefined {
  const [quantity = "", ...units] = rewritten(raw, BEFORE_UNITS).split("\\text{ ", 3);
  const value = rewritten(quantity, AFTER_UNITS).replace(/^\./, "0.").replace(SHORT_LEFT_SIDE, "");
  if (units.length > 1 || BARE_ROOT.test(value)) return undefined;
  const braced = withBracedFractions(value.replace(/\\sqrt([^{])/gu, "\\sqrt{$1}").replaceAll(" ", ""));
  return braced === "0.5" ? "\\frac{1}{2}" : braced?.replace(INTEGER_RATIO, "\\frac{$1}{$2}");
}

function withBracedFractions(text: string): string | undefined {
  const [head, ...rests] = text.split("\\frac");
  const tooShort = rests.find((rest) => /^[^{]?$/u.test(rest));
  if (tooShort !== undefined) return tooShort === "" ? undefined : text;
  const braced = rests.map((rest) =>
    rest.replace(/^([^{])([^{])?/u, (_, top, bottom) => (bottom === undefined ? `{${top}}` : `{${top}}{${bottom}}`)),
  );
  return [head, ...braced].join("\\frac");
}
