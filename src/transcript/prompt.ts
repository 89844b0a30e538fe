// What the end of a prompt says about the completion that follows it.
import { contentText, isAssistant } from "../model/messages.js";
import type { RolloutRecord } from "../model/rollout.js";
import type { Family } from "./families.js";
import { type Marker, type Markers, markersFor, type ReasoningTags } from "./markers.js";
import { roleNamed } from "./parts.js";

export interface PromptEnd {
  /** The families whose template ends so, if it is rendered. */
  families: readonly Family[] | undefined;
  /** The reasoning that it leaves open, `false` if it leaves none, and `undefined` if it does not tell. */
  opens: Marker | false | undefined;
}

export const UNTOLD: PromptEnd = { families: undefined, opens: undefined };

/** A header lies this near the end, with any text that was written for the model. */
const TAIL = 600;
/** One of these ends every marker. */
const TELLTALES = [">", "]", "▷"];
const STRIPPED_HEADER = /(?:\n(?:assistant|model)\n|assistant\n\n)$/;

export function readPromptEnd(prompt: RolloutRecord["prompt"], tags?: ReasoningTags): PromptEnd {
  const last = Array.isArray(prompt) ? prompt.at(-1) : undefined;
  const text = typeof prompt === "string" ? prompt : last && isAssistant(last) ? contentText(last.content) : "";
  const tail = text.slice(-TAIL);
  return tags !== undefined || tail.endsWith("\n") || TELLTALES.some((sign) => tail.includes(sign))
    ? readTail(tail, markersFor(tags))
    : UNTOLD;
}

function readTail(tail: string, markers: Markers): PromptEnd {
  const length = tail.trimEnd().length;
  let families: PromptEnd["families"];
  let opens: PromptEnd["opens"] = STRIPPED_HEADER.test(tail) ? false : undefined;
  for (let found = markers.next(tail, 0, true); found !== undefined; found = markers.next(tail, found.end, true)) {
    const { marker, name, end } = found;
    if (marker.kind === "header") {
      const isModels = roleNamed(marker.role ?? name ?? "") === "assistant";
      [families, opens] = isModels ? [marker.families, false] : [undefined, undefined];
    } else if (families !== undefined || end >= length) {
      // Before the model's header, a prompt may only be mentioning the tags.
      if (marker.kind === "reasoning") opens = marker;
      else if (marker.opens !== undefined && (families !== undefined || isEmptyPair(tail, found.start, marker)))
        opens = false;
    }
  }
  return { families, opens };
}

/** Templates turn reasoning off with an empty pair on a line of its own. Instructions show one within a sentence. */
function isEmptyPair(tail: string, closer: number, { opens }: Marker): boolean {
  return tail.slice(0, closer).trimEnd().endsWith(`\n${opens}`);
}
