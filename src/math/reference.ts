import { isUnordered } from "./compare/collections.js";
import { letterOf } from "./compare/notations.js";
import { boxedOnly, hashedOnly } from "./extract/extract.js";
import type { Wanted } from "./extract/found.js";
import { cuedAnswer } from "./extract/stated.js";
import { childrenOf } from "./nodes.js";
import { Reading } from "./reading.js";

/** Nearby boxes of a worked solution are all parts of its answer. */
const ANYTHING: Wanted = {
  parts: () => Number.POSITIVE_INFINITY,
  kind: () => "value",
  prompt: () => "",
  cutOff: false,
};

/** Reads a reference, taking the answer out of it if it is a worked solution or comes in a box. */
export function readReference(text: string): Reading {
  return new Reading(answerInReference(text), "reference");
}

export function answerInReference(text: string): string {
  if (!/\\boxed|\\fbox|####|answer/i.test(text)) return text;
  return (
    hashedOnly(text, ANYTHING).answer ??
    boxedOnly(text, ANYTHING).answer ??
    cuedAnswer(text, 0, ANYTHING)?.answer ??
    text
  );
}

/** The shape of answer that a reference calls for. */
export function shapeOf(reference: Reading): Pick<Wanted, "parts" | "kind"> {
  return {
    parts() {
      const node = reference.nodes[0];
      if (node === undefined) return 1;
      if (node.kind === "list" || node.kind === "set") return Math.max(node.items.length, 1);
      return isUnordered(node) ? 2 : node.kind === "bracketed" ? childrenOf(node).length : 1;
    },
    kind() {
      const node = reference.nodes[0];
      if (node === undefined || node.kind === "words") return "words";
      return letterOf(node) !== undefined && /[A-Z]/.test(reference.text) ? "option" : "value";
    },
  };
}
