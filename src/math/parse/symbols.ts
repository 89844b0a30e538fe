// Gives each way of writing a sign one spelling.
import { streamSafe } from "../../util/unicode.js";

function table(rows: Record<string, string>): Map<string, string> {
  return new Map(
    Object.entries(rows).flatMap(([sign, names]) => names.split(" ").map((name) => [name, sign] as const)),
  );
}

/** LaTeX commands that stand for one sign. */
export const COMMAND_SIGNS = table({
  "*": "cdot times ast cdotp centerdot",
  "/": "div over slash",
  "±": "pm",
  "∓": "mp",
  "=": "equiv",
  "≈": "approx simeq approxeq",
  "≠": "ne neq",
  "<": "lt",
  ">": "gt",
  "≤": "le leq leqslant leqq",
  "≥": "ge geq geqslant geqq",
  "∈": "in",
  "∉": "notin",
  "∪": "cup bigcup",
  "∩": "cap bigcap",
  "∖": "setminus backslash smallsetminus",
  "∅": "emptyset varnothing empty",
  "∞": "infty infin",
  "°": "circ degree textdegree",
  "%": "% percent",
  "√": "sqrt surd",
  "|": "mid vert lvert rvert | Vert",
  ":": "colon",
  "⌊": "lfloor",
  "⌋": "rfloor",
  "⌈": "lceil",
  "⌉": "rceil",
  "⟨": "langle",
  "⟩": "rangle",
  "[": "lbrack",
  "]": "rbrack",
  "\\{": "{ lbrace",
  "\\}": "} rbrace",
  "…": "dots ldots cdots",
  "'": "prime",
  "∠": "angle measuredangle",
  "∀": "forall",
  "→": "to rightarrow",
  "\\frac": "frac dfrac tfrac cfrac nicefrac sfrac",
  "\\binom": "binom dbinom tbinom",
});

/** Commands that are read as the letters or word beside them. */
export const COMMAND_LETTERS = table({
  ...{ α: "alpha", β: "beta", γ: "gamma", δ: "delta", ε: "epsilon varepsilon", ζ: "zeta", η: "eta", κ: "kappa" },
  ...{ θ: "theta vartheta", λ: "lambda", μ: "mu", ν: "nu", ξ: "xi", π: "pi", ρ: "rho varrho", σ: "sigma", τ: "tau" },
  ...{ φ: "phi varphi", χ: "chi", ψ: "psi", ω: "omega", Γ: "Gamma", Δ: "Delta", Θ: "Theta", Λ: "Lambda" },
  ...{ Σ: "Sigma", Φ: "Phi", Ψ: "Psi", Ω: "Omega", ħ: "hbar hslash", "∇": "nabla", l: "ell", Å: "AA", i: "imath" },
  ...{ or: "lor vee", and: "land wedge", mod: "pmod bmod mod" },
});

/** Spacing, sizing, currency and the delimiters of mathematics. */
export const IGNORED_COMMANDS = new Set(
  [
    "left right middle big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr Biggl Biggr displaystyle textstyle limits",
    "quad qquad space enspace thinspace hfill hline rm bf it large Large , ; : ! ( ) [ ] $ pounds euro yen textdollar",
  ].flatMap((names) => names.split(" ")),
);

/** Commands whose argument is words. */
export const TEXT_COMMANDS = new Set(
  "text textbf textit textrm textnormal textsf texttt mbox hbox mathrm emph".split(" "),
);
/** Commands that only change how their argument looks. */
export const STYLE_COMMANDS = new Set(
  "mathbf mathit mathsf mathtt mathcal boldsymbol bm operatorname boxed fbox framebox underline vec overrightarrow".split(
    " ",
  ),
);

const CHARACTERS = table({
  "-": "− – — ‐ ‑",
  "*": "× · ⋅ ∗ ∙",
  "/": "÷ ⁄ ∕",
  "≤": "⩽ ≦",
  "≥": "⩾ ≧",
  "=": "≡",
  "°": "º ˚ ∘",
  "|": "∣",
  "'": "′ ’",
  "∅": "Ø",
  ",": "、",
  ".": "。",
  φ: "ϕ",
  "\\sqrt[3]": "∛",
  "\\sqrt[4]": "∜",
  "\\mathbb{R}": "ℝ",
  "\\mathbb{Z}": "ℤ",
  "\\mathbb{N}": "ℕ",
  "\\mathbb{Q}": "ℚ",
  " or ": "或",
  " and ": "和",
  "\\nabla ": "∇",
  " ": "€ £ ¥ ₹ \u200b \ufeff",
});

/** Unicode keeps each script's digits in a row from zero, and some rows follow each other. */
function digitValue(digit: string): string {
  const code = digit.codePointAt(0) as number;
  let zero = code;
  while (/\p{Nd}/u.test(String.fromCodePoint(zero - 1))) zero--;
  return String((code - zero) % 10);
}

const NUMBER_SIGNS = new Map(Object.entries({ "٫": ".", "٬": ",", "٪": "%", 根号: "√" }));

/** Rewrites the numbers of any script in ASCII. */
export function plainDigits(text: string): string {
  return text.replace(/[^\P{Nd}0-9]|[٫٬٪]|根号/gu, (sign) => NUMBER_SIGNS.get(sign) ?? digitValue(sign));
}

/** Rewrites Unicode as LaTeX or plain signs. */
export function plainSigns(text: string): string {
  if (!/[^\0-~]/.test(text)) return text;
  return plainDigits(streamSafe(text))
    .replace(/[⁰¹²³⁴-⁹⁺⁻ⁿⁱˣ]+/g, (raised) => `^{${raised.normalize("NFKC")}}`)
    .replace(/[₀-₉₊₋ₐ-ₜ]+/g, (lowered) => `_{${lowered.normalize("NFKC")}}`)
    .replace(/[①-⑨](?=[①-⑨])/g, "$&,")
    .replace(/[¼-¾⅐-⅞]/g, (fraction) => `\\frac{${fraction.normalize("NFKC").replace("⁄", "}{")}}`)
    .replace(/(?:\d[\u0304\u0305])+/g, (digits) => `\\overline{${digits.replace(/\D/g, "")}}`)
    .replace(/[^\0-~]/g, (char) => CHARACTERS.get(char) ?? char)
    .normalize("NFKC")
    .replaceAll("−", "-");
}
