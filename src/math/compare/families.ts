// Sets that are given by a formula.
import { contains, type Node, number, operation, renamed, rewrite, variablesOf } from "../nodes.js";
import { PARAMETER } from "../parse/family.js";
import type { Context } from "./context.js";
import { labelled } from "./labels.js";

/** Over the integers, a formula gives the same values when its parameter is shifted or negated. */
export function sameFamily(answer: Node, reference: Node, context: Context): boolean {
  if (answer.kind !== "family" || reference.kind !== "family") return sameAsGeneralSolution(answer, reference, context);
  const parameter: Node = { kind: "symbol", name: PARAMETER };
  const shifts = answer.domain === "N" ? [] : ["1", "2"].flatMap((by) => [number(by), operation("neg", number(by))]);
  const forms = [parameter, ...(answer.domain === "N" ? [] : [operation("neg", parameter)])].flatMap((form) => [
    form,
    ...shifts.map((shift) => operation("add", form, shift)),
  ]);
  const reindexed = (form: Node): Node =>
    rewrite(answer.items[0], (part) => (part.kind === "symbol" && part.name === PARAMETER ? form : undefined));
  const same =
    answer.domain === reference.domain && forms.some((form) => context.same(reindexed(form), reference.items[0]));
  return context.decide("the set's formula", same);
}

/** `x = π/4 + kπ` names the same angles as the set of them over the integers. */
function sameAsGeneralSolution(answer: Node, reference: Node, context: Context): boolean {
  const [ours, theirs] = [answer, reference].map((node): Node | undefined => {
    if (node.kind === "family") return node;
    const formula = node.kind === "relation" ? labelled(node, context)?.values[0] : node;
    const name = formula && /^[kmn]$/.exec(variablesOf(formula).join())?.[0];
    const isAngle = formula && contains(formula, (part) => part.kind === "constant" && part.name === "π");
    return name && isAngle ? { kind: "family", domain: "Z", items: [renamed(formula, name, PARAMETER)] } : undefined;
  });
  return ours && theirs ? sameFamily(ours, theirs, context) : context.decide("different kinds of answer", false);
}
