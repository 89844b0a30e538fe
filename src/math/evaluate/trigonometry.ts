import { UNDEFINED } from "../limits.js";
import type { Trigonometric } from "../nodes.js";
import { type Complex, type Complexes, I, isReal, opposite, real, whole } from "./complexes.js";
import { ONE } from "./reals.js";

export function trigonometric(name: Trigonometric, x: Complex, math: Complexes): Complex {
  if (name.startsWith("arc")) return inverse(name, x, math);
  const [cos, sin] = name.endsWith("h") ? coshSinh(x, math) : cosSin(x, math);
  switch (name.slice(0, 3)) {
    case "sin":
      return sin;
    case "cos":
      return cos;
    case "tan":
      return math.divide(sin, cos);
    case "cot":
      return math.divide(cos, sin);
    default:
      return math.divide(real(ONE), name === "sec" ? cos : sin);
  }
}

function cosSin(x: Complex, math: Complexes): [Complex, Complex] {
  if (isReal(x)) return math.reals.cosSin(x.re).map(real) as [Complex, Complex];
  const [cosh, sinh] = coshSinh(math.multiply(I, x), math);
  return [cosh, math.divide(sinh, I)];
}

function coshSinh(x: Complex, math: Complexes): [Complex, Complex] {
  const [up, down] = [math.exp(x), math.exp(opposite(x))];
  return [math.divide(math.add(up, down), whole(2n)), math.divide(math.subtract(up, down), whole(2n))];
}

function inverse(name: Trigonometric, argument: Complex, { reals }: Complexes): Complex {
  if (!isReal(argument)) throw UNDEFINED;
  if (name === "arctan") return real(reals.atan2(argument.re, ONE));
  if (name === "arccot") return real(reals.atan2(ONE, argument.re));
  const x = name === "arcsec" || name === "arccsc" ? reals.divide(ONE, argument.re) : argument.re;
  const square = reals.subtract(ONE, reals.multiply(x, x));
  if (square.n < 0n) throw UNDEFINED;
  const other = reals.sqrt(square);
  return real(name === "arcsin" || name === "arccsc" ? reals.atan2(x, other) : reals.atan2(other, x));
}
