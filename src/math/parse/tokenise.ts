import { englishFor, OTHER_SCRIPT } from "../languages.js";
import { UNREADABLE } from "../limits.js";
import {
  COMMAND_LETTERS,
  COMMAND_SIGNS,
  IGNORED_COMMANDS,
  plainSigns,
  STYLE_COMMANDS,
  TEXT_COMMANDS,
} from "./symbols.js";
import { FUNCTIONS } from "./vocabulary.js";

export interface Token {
  /** A `repeating` decimal is written `0.1(6)`. A sign is an operator, a bracket or any other command. */
  kind: "number" | "repeating" | "letters" | "sign" | "end";
  text: string;
  /** Whether space comes before it. */
  spaced: boolean;
  /** Whether it stands in `\text` or the like. */
  prose: boolean;
}

const TOKEN = /([\s~$`"]+)|(\p{L})|\\([\s\S])|<=|>=|!=(?= )|\+\/-|\*\*|\.\.\.|[\s\S]/uy;
/** A word that no product of variables could be: one with an accent, or in another script. */
const FOREIGN_WORD = new RegExp(
  `[A-Za-z]*[ß-öø-ĦĨ-ɏḀ-ỿÀ-ÄÆ-Ö][A-Za-zß-öø-ɏḀ-ỿ]*|[万亿]|(?:(?![万亿])${OTHER_SCRIPT})+`,
  "y",
);
/** Signs that are never the start of a longer token. */
const SIMPLE = new Set("()[]^_-/,=&|");
/** Digits that nothing after them could continue. */
const PLAIN_INTEGER = /\d+(?![\d.eE]|[ ,]\d|\{,|, ?\\!|\\[,; ])/y;
const DIGITS = /(?:\d+(?:\.\d+|\.(?=\\(?:overline|bar|dot)|\(\d+\)))?|\.\d+)/y;
const EXPONENT = /[eE][-+]?\d+(?![\d.]*_)/y;
/** Separators that cannot be a list's. */
const GROUPED = /\d{1,3}(?:(?:\{,\}|, ?\\! ?|\\[,; ] ?| )\d{3})+(?!\d|\/\d)(?:\.\d+)?/y;
const COMMA_GROUPED = /(?<!\d,)[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)(?:\.\d+)?/y;
const DECIMAL_COMMA = /\d+\{,\}\d+/y;
const REPEATING = /\\(?:overline|bar) ?(?:\{(\d+)\}|(\d))|\((\d+)\)|(\\dot ?\{?\d\}?(?:\d*\\dot ?\{?\d\}?)?)/y;
const ELLIPSIS = /\.\.\.|\\[lc]?dots/y;
const ARGUMENT = / ?\{([^{}]*)\}| ([A-Z])/y;
const ROW_GAP = /\[[\d.]+[a-z]{2}\]/y;
const PLAIN_SIGNS: Record<string, string> = { "<=": "≤", ">=": "≥", "!=": "≠", "+/-": "±", "**": "^", "...": "…" };

const MAY_NEED_REWRITING =
  /[a-z]\.[a-z]|frac\{\\(?:text|mathrm)|\\mu|μ|Omega|Ω|odot|approx|≈|\d ?'|prime|\{:\}|mathring|\d\.\/|^[RU]|Rs|\$\(|\(\\?\$|\)\\?%|%\)|hat|\^(?:\d|\{[^{}]{1,9}\})_|\$[\d.,]+ ?[kKMB]|#|\{d\^|\{\\rm|\d(?: |\\[, ;]|~){1,3}\{|\\(?:SI|si|qty|unit)\b/;
const REWRITES: [RegExp, string][] = [
  [/\b(?:np|numpy|math|sympy)\.(?=[a-z])/g, ""],
  // Units that are set as mathematics.
  [/(?<=[\d,;~ ])\{\\rm\b((?:[^{}]|\{[^{}]{1,9}\}){1,40})\}/g, "\\text{ $1}"],
  [/(?<=\d(?: |\\[, ;]|~){1,3})\{(\\(?:text|mathrm)\{[^{}]{1,20}\}|[ck]m|kg)\}/g, " $1"],
  [/\\(?:SI|qty)\{([^{}]{1,20})\}\{|\\(?:si|unit)\{/g, "$1\\text{ "],
  [/\\frac\{\\(?:text|mathrm)\{([^{}]{1,20})\}\}\{\\(?:text|mathrm)\{([^{}]{1,20})\}(\^\d)?\}/g, "\\text{ $1/$2}$3"],
  [/(?:\\mu|μ)(?:\\,| )?\\(?:text|mathrm)\{ ?(?=[A-Za-z])/g, "\\text{ micro"],
  [
    /(?<=(?:\d|10\^\{-?\d+\})(?: |\\[, ]|~|\\(?:text|mathrm)\{){1,4})(?:\\mu ?|μ)(mol|[mgsAFCHTVWJLM])\b/g,
    "\\text{ micro$1}",
  ],
  [/(?<=\d(?: |\\[, ]|~){0,3})(?:\\(?:text|mathrm)\{[ ~]?([kMm])\}|([kMm])) ?(?:\\Omega|Ω)/g, "\\text{ $1$2ohm}"],
  [/(\$[\d.,]+) ?[kK]\b/g, "$1 thousand"],
  [/(\$[\d.,]+) ?MM?\b/g, "$1 million"],
  [/(\$[\d.,]+) ?B\b/g, "$1 billion"],
  // Accounts write a negative amount in brackets.
  [/^(?:\\?\$\(([\d.,]+)\)(?!.*\$)|\(\\?\$([\d.,]+(?: \w+)?)\)|\(([\d.]+\\?%)\)$|\(([\d.]+)\)(?=\\?%$))/g, "-$1$2$3$4"],
  // v^2_0 is v_0^2.
  [/(?<=[A-Za-z])(\^(?:\d|\{[^{}]{1,9}\}))(_(?:\w|\{[^{}]{1,20}\}))/g, "$2$1"],
  [/\\frac\{d\^(?:2|\{2\}) ?([A-Za-z])\}\{d ?[a-z]\^(?:2|\{2\})\}/g, " $1'' "],
  // Chinese exams part the accepted forms of an answer so.
  [/\\?# ?\\?#/g, " or "],
  [/(\d+) ?(?:°|\^\{?\\circ\}?) ?(\d+) ?'(?!')/g, "($1+$2/60)°"],
  [/\{:\}/g, ":"],
  [/(\d)\.\//g, "$1/"],
  [/(\d)\^\{?\\prime\}?/g, "$1'"],
  [/\\mathring\{A\}/g, "Å"],
  [/^(?:\\text\{ ?)?(?:R[sp]\.?|R\\?\$|US\\?\$|USD) ?\}?/g, ""],
  [/\\hat ?(?:\{([ijk])\}|\{\\mathbf\{([ijk])\}\})/g, " $1$2 "],
  [/M_\{?\\odot\}?$/g, "\\text{ suns}"],
  [/\( ?(?:\\approx|≈) ?([\d.]+) ?\)$/g, "≈ $1"],
];
/** No word or product is longer, and taking a run apart letter by letter costs the square of its length. */
const MAX_LETTERS = 40;
const MAX_TOKENS = 1200;

/** With `thousands`, a comma before three digits is part of a number where it can be. */
export function tokenise(source: string, thousands: boolean): Token[] {
  let text = plainSigns(source);
  if (MAY_NEED_REWRITING.test(text))
    text = REWRITES.reduce((rewritten, [pattern, replacement]) => rewritten.replace(pattern, replacement), text);
  return new Tokeniser(text, thousands).run();
}

/** The "ou" of `2 \text{ ou } 3`. */
function asJoint(word: string): string {
  const english = englishFor(word);
  return english === "and" || english === "or" ? english : word;
}

function isLetter(code: number): boolean {
  return (code >= 97 && code <= 122) || (code >= 65 && code <= 90);
}

function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}

class Tokeniser {
  readonly #text: string;
  readonly #thousands: boolean;
  readonly #tokens: Token[] = [];
  /** For each open brace: whether it is a token, and whether prose stood outside it. */
  readonly #braces: { visible: boolean; prose: boolean }[] = [];
  #at = 0;
  #spaced = true;
  #prose = false;
  readonly #isAscii: boolean;

  constructor(text: string, thousands: boolean) {
    this.#text = text;
    this.#isAscii = !/[^\0-~]/.test(text);
    this.#thousands = thousands;
  }

  run(): Token[] {
    while (this.#at < this.#text.length) {
      const code = this.#codeAt(this.#at);
      const foreign = this.#isAscii ? undefined : this.#match(FOREIGN_WORD)?.[0];
      if (foreign !== undefined) this.#push("letters", asJoint(foreign), true);
      else if (isDigit(code)) this.#number();
      else if (isLetter(code)) this.#word(this.#letters());
      else this.#other(String.fromCharCode(code));
    }
    if (this.#braces.length > 0) throw UNREADABLE;
    if (this.#tokens.at(-1)?.text === ".") this.#tokens.pop();
    this.#push("end", "");
    return this.#tokens;
  }

  #other(char: string): void {
    this.#at++;
    if (char === " ") this.#spaced = true;
    else if (char === "{") this.#openBrace(true, this.#prose);
    else if (char === "}") this.#closeBrace();
    else if (char === "\\" && isLetter(this.#codeAt(this.#at))) this.#command(this.#letters());
    else if (SIMPLE.has(char) || (char === "+" && this.#text[this.#at] !== "/")) this.#push("sign", char);
    else {
      this.#at--;
      this.#longer();
    }
  }

  #word(letters: string): void {
    const mayJoin =
      this.#prose && letters.length > 1 && /^[\s}]+[-\d\\a-z]/.test(this.#text.slice(this.#at, this.#at + 4));
    this.#push("letters", mayJoin && !/^(?:and|or)$/.test(letters) ? asJoint(letters) : letters);
  }

  #letters(): string {
    const start = this.#at;
    while (isLetter(this.#codeAt(this.#at))) this.#at++;
    return this.#text.slice(start, this.#at);
  }

  #longer(): void {
    if (this.#text[this.#at] === "." && isDigit(this.#codeAt(this.#at + 1))) {
      this.#number();
      return;
    }
    const match = this.#match(TOKEN) as RegExpExecArray;
    if (match[1] !== undefined) this.#spaced = true;
    else if (match[2] !== undefined) this.#push("letters", match[2]);
    else if (match[3] !== undefined) this.#command(match[3]);
    else this.#push("sign", PLAIN_SIGNS[match[0]] ?? match[0]);
  }

  #number(): void {
    const start = this.#at;
    PLAIN_INTEGER.lastIndex = start;
    if (PLAIN_INTEGER.test(this.#text)) {
      this.#at = PLAIN_INTEGER.lastIndex;
      this.#push("number", this.#text.slice(start, this.#at));
    } else this.#markedNumber();
  }

  /** One that may have separators, a point, a period or an exponent. */
  #markedNumber(): void {
    const grouped = this.#match(GROUPED) ?? this.#commaGrouped();
    const decimalComma = grouped === null ? this.#match(DECIMAL_COMMA) : null;
    const digits =
      grouped?.[0].replace(/[^\d.]/g, "") ?? decimalComma?.[0].replace("{,}", ".") ?? this.#match(DIGITS)?.[0] ?? "";
    const period = digits.includes(".") ? this.#period(digits) : undefined;
    if (period !== undefined) this.#push("repeating", `${digits}(${period})`);
    else this.#push("number", digits + (this.#match(EXPONENT)?.[0].toLowerCase() ?? ""));
  }

  #commaGrouped(): RegExpExecArray | null {
    const start = this.#at;
    const match = this.#thousands ? this.#match(COMMA_GROUPED) : null;
    if (match === null) return null;
    // (1,250) is a pair.
    const opened = /^(?:[([]|\\\{)$/.test(this.#tokens.at(this.#tokens.at(-1)?.text === "-" ? -2 : -1)?.text ?? "");
    if (!opened || !/^ ?(?:\\right)?(?:[)\]]|\\\})/.test(this.#text.slice(this.#at, this.#at + 10))) return match;
    this.#at = start;
    return null;
  }

  /** The digits that repeat after a decimal, by a bar, dots, brackets or a plain pattern and an ellipsis. */
  #period(digits: string): string | undefined {
    const marked = this.#match(REPEATING);
    if (marked !== null) return marked[0].replace(/\D/g, "");
    if (this.#match(ELLIPSIS) === null) return undefined;
    const tail = digits.slice(digits.indexOf(".") + 1).slice(-24);
    return (/(\d)\1\1$/.exec(tail) ?? /(\d{2,})\1$/.exec(tail))?.[1];
  }

  #command(name: string): void {
    const sign = COMMAND_SIGNS.get(name);
    if (sign !== undefined) this.#push("sign", sign);
    else if (COMMAND_LETTERS.has(name) || FUNCTIONS.has(name)) this.#push("letters", COMMAND_LETTERS.get(name) ?? name);
    else if (TEXT_COMMANDS.has(name) || STYLE_COMMANDS.has(name)) this.#styled(TEXT_COMMANDS.has(name));
    else if (IGNORED_COMMANDS.has(name) || name.trim() === "") {
      if ((name === "left" || name === "right") && this.#text[this.#at] === ".") this.#at++;
      this.#spaced ||= !/^(?:left|right|[bB]ig)/.test(name);
    } else if (name === "begin" || name === "end" || name === "mathbb") {
      const argument = this.#match(ARGUMENT);
      this.#push("sign", `\\${name}{${argument?.[1] ?? argument?.[2]}}`);
      if (name === "begin" && argument?.[1] === "array") this.#match(ARGUMENT);
    } else if (name === "hspace" || name === "phantom" || name === "color" || name === "textcolor")
      this.#match(ARGUMENT);
    else {
      if (name === "\\") this.#match(ROW_GAP);
      this.#push("sign", `\\${name}`);
    }
  }

  #styled(prose: boolean): void {
    while (this.#text[this.#at] === " ") this.#at++;
    if (this.#text[this.#at] !== "{") return;
    this.#at++;
    const last = this.#tokens.at(-1)?.text;
    this.#openBrace(last === "^" || last === "_", prose || this.#prose);
  }

  #openBrace(visible: boolean, prose: boolean): void {
    if (visible) this.#push("sign", "{");
    this.#braces.push({ visible, prose: this.#prose });
    this.#prose = prose;
  }

  #closeBrace(): void {
    const brace = this.#braces.pop();
    if (brace === undefined) throw UNREADABLE;
    this.#prose = brace.prose;
    if (brace.visible) this.#push("sign", "}");
  }

  #push(kind: Token["kind"], text: string, prose = this.#prose): void {
    if (this.#tokens.length > MAX_TOKENS || (kind === "letters" && text.length > MAX_LETTERS)) throw UNREADABLE;
    this.#tokens.push({ kind, text, spaced: this.#spaced, prose });
    this.#spaced = false;
  }

  /** 0 past the end, since V8 discards compiled code that reads out of bounds. */
  #codeAt(at: number): number {
    return at < this.#text.length ? this.#text.charCodeAt(at) : 0;
  }

  #match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.#text);
    if (match !== null) this.#at = pattern.lastIndex;
    return match;
  }
}
