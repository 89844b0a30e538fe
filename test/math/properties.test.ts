import fc from "fast-check";
import { expect, test } from "vitest";
import { compute, evaluate } from "../../src/math/evaluate/evaluate.js";
import { toDouble } from "../../src/math/evaluate/reals.js";
import { Budget } from "../../src/math/limits.js";
import { Reading } from "../../src/math/reading.js";
import { verify } from "../../src/math/verify.js";
import { assertAlwaysScored } from "../fuzz/throws.js";

/** A positive expression in LaTeX and in plain text, with its value where x is 2. */
const { positive } = fc.letrec((tie) => ({
  positive: fc.oneof(
    { maxDepth: 3 },
    fc.integer({ min: 1, max: 30 }).map((n) => ({ tex: `${n}`, plain: `${n}`, value: n })),
    fc.constantFrom({ tex: "\\pi ", plain: "pi", value: Math.PI }, { tex: "x^{2}", plain: "x**2", value: 4 }),
    fc.tuple(tie("positive"), tie("positive"), fc.nat(6)).map(
      ([a, b, form]) =>
        [
          { tex: `${a.tex}+${b.tex}`, plain: `${b.plain} + ${a.plain}`, value: a.value + b.value },
          { tex: `\\left(${a.tex}\\right)(${b.tex})`, plain: `(${b.plain})*(${a.plain})`, value: a.value * b.value },
          { tex: `\\dfrac{${a.tex}}{${b.tex}}`, plain: `(${a.plain})/(${b.plain})`, value: a.value / b.value },
          { tex: `\\sqrt{${a.tex}}`, plain: `(${a.plain})^(1/2)`, value: Math.sqrt(a.value) },
          { tex: `\\ln(1+${a.tex})`, plain: `ln(${a.plain} + 1)`, value: Math.log1p(a.value) },
          { tex: `\\arctan(${a.tex})`, plain: `atan(${a.plain})`, value: Math.atan(a.value) },
          { tex: `(2+\\sin(${a.tex}))`, plain: `(cos(${a.plain} - pi/2) + 2)`, value: 2 + Math.sin(a.value) },
        ][form],
    ),
  ),
}));

test("evaluation agrees with double precision", () => {
  fc.assert(
    fc.property(positive, ({ tex, value }) => {
      const point = new Map([["x", { n: 2n, d: 1n, exact: true }]]);
      const { re } = compute(new Budget(), (math) => evaluate(new Reading(tex, "reference").nodes[0], point, math));
      expect(toDouble(re) / value).toBeCloseTo(1, 7);
    }),
    { numRuns: 300 },
  );
});

test("an expression equals its rewritten forms", () => {
  const rewritings = [
    (p) => p,
    (p) => `(2*(${p}) + 6)/2 - 3`,
    (p) => `sqrt((${p})^2)`,
    (p) => `exp(ln(${p}))`,
    (p) => `1/(1/(${p}))`,
  ];
  fc.assert(
    fc.property(
      positive,
      fc.constantFrom(...rewritings),
      ({ tex, plain }, rewrite) => verify(rewrite(plain), tex) && verify(tex, rewrite(plain)),
    ),
    { numRuns: 300 },
  );
});

test("an expression differs from its perturbed forms, however slightly", () => {
  const perturbations = [
    (p) => `${p} + 1`,
    (p) => `-(${p})`,
    (p) => `${p} + 10^(-60)`,
    (p) => `(${p})*(1 + 2^(-70))`,
    (p) => `${p} + x - |x|`,
  ];
  fc.assert(
    fc.property(
      positive,
      fc.constantFrom(...perturbations),
      ({ tex, plain }, perturb) => !verify(perturb(plain), tex) && !verify(tex, perturb(plain)),
    ),
    { numRuns: 300 },
  );
});

test("a list equals its shufflings, and a tuple only itself", () => {
  const lists = fc.uniqueArray(fc.integer({ min: -99, max: 99 }), { minLength: 2, maxLength: 30 });
  const shuffled = lists.chain((list) =>
    fc.tuple(fc.constant(list), fc.shuffledSubarray(list, { minLength: list.length })),
  );
  fc.assert(
    fc.property(shuffled, ([list, other]) => {
      expect(verify(other.map((n) => `${2 * n}/2`).join(", "), list.join(", "))).toBe(true);
      expect(verify(other.slice(1).join(", "), list.join(", "))).toBe(false);
      expect(verify(`(${other.join(", ")})`, `(${list.join(", ")})`)).toBe(other.join() === list.join());
    }),
  );
});

test("no completion throws or becomes unscorable", () => assertAlwaysScored(2000));
