import fc from "fast-check";
import { markersFor } from "../../src/transcript/markers.js";

/** Pieces that the extractor and the parser each treat specially. */
export const FRAGMENTS = [
  ...String.raw`\boxed{ \boxed \fbox{ \frac \frac{ }{ { } \{ \} ( ) [ ] \( \) \[ \] $ $$ \sqrt \sqrt[ ^ ^{ _ _{ ! | \left \right`.split(
    " ",
  ),
  ...String.raw`\text{ \mathrm{ \begin{pmatrix} \end{pmatrix} \begin{cases} & \\ \binom \lfloor \rfloor \log \log_ \sin \arccos \ln`.split(
    " ",
  ),
  ...String.raw`\pm \mp \cup \cap \setminus \in \infty \pi \mathbb{R} \approx \le \ne \overline{ \dot \circ \% \$ \quad \gcd \max`.split(
    " ",
  ),
  ..."0 1 2 9 10 999999999 0.5 1,000 1e9 1e999999999 . ... , ; : = < > + - * ** / ' x y n e i f A B (A) cm % ° √ ² ½ − 万 🙂".split(
    " ",
  ),
  ..."#### <answer> </answer> <think> </think> <|im_end|> << >> constructor __proto__".split(" "),
  ...[
    " ",
    "\n",
    "\n\n",
    " or ",
    " and ",
    " not ",
    "The answer is ",
    "Answer: ",
    "So ",
    "Wait, ",
    " million",
    ...[" mV", " kJ/", "\\mu ", " where ", "k=", "(a) ", "(b) ", "Mean: ", "~~", " actually ", "\\mid ", " in 2020"],
    ...["答案是", "不是", " nicht ", " ou ", "٣", "é", "【答案】", "3,75"],
    " for all ",
    "\ud800",
  ],
];

/** Every family's markers, and what else the reader of transcripts treats specially. */
export const MARKERS = [
  ...new Set(markersFor().all.map(({ text }) => text)),
  ...["<|im_start|>user\n", "<|im_start|>assistant\n", "<|start|>assistant", "<|channel|>final<|message|>", "<|x|>"],
  ...["```python\n", "\n```\n", "``````\n", "`", '"', "\nHuman:", "\nQ:", "\nuser\n", "\nassistant\n", "ipython\n\n"],
  ...[
    '{"name":"f","arguments":{}}',
    '{"name":',
    "[f(a=1)]",
    "<function=f>",
    "<parameter=a>",
    "<a>",
    "<arg_key>a</arg_key>",
  ],
  ...[
    "analysis",
    "assistantfinal",
    "thought\n",
    "call:f{",
    "\\boxed{7}",
    "\\boxed{",
    " or ",
    "So ",
    " ",
    "\n",
    "\u0323\u0301",
  ],
];

export const markerSoup = (maxLength) =>
  fc.array(fc.constantFrom(...MARKERS), { maxLength, size: "max" }).map((parts) => parts.join(""));

export const soup = (maxLength) =>
  fc.array(fc.constantFrom(...FRAGMENTS), { maxLength, size: "max" }).map((parts) => parts.join(""));

const UNARY =
  String.raw`-(#) (#)! \sqrt{#} |#| \ln(#) \log(#) \tan(#) \arcsin(#) \sinh(#) e^{#} \lfloor(#)\rfloor \pm(#) (#)\% (#)^\circ f(#) \{#\}`.split(
    " ",
  );
const BINARY =
  String.raw`#+@ #-@ (#)(@) \frac{#}{@} (#)^{@} \sqrt[#]{@} \binom{#}{@} \log_{#}(@) \gcd(#,@) #=@ #<@ #,@ [#,@) (#)\cup(@) #:@`.split(
    " ",
  );

/** Well-formed, so that it reaches the evaluator, and often monstrous. */
export const { expression } = fc.letrec((tie) => ({
  leaf: fc.constantFrom(..."0 1 2 7 99 2024 0.001 10^{9} 1e300 x n i e \\pi \\infty".split(" ")),
  expression: fc.oneof(
    { maxDepth: 5 },
    tie("leaf"),
    fc.tuple(fc.constantFrom(...UNARY), tie("expression")).map(([form, a]) => form.replace("#", () => a)),
    fc
      .tuple(fc.constantFrom(...BINARY), tie("expression"), tie("expression"))
      .map(([form, a, b]) => form.replace("#", () => a).replace("@", () => b)),
  ),
}));
