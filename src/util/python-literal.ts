import { unlessFails } from "./errors.js";
import { type Json, parseJson } from "./json.js";

const TEXT = /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"/.source;
const WORD = /\b(?:True|False|None|nan|inf)\b|\bnp\.(?:True|False)_/.source;
/** NumPy wraps arrays and scalars in calls, which stand for their first argument. */
const CALL = /\b(?:array|np\.(?:str_|u?int\d+|float\d+))\(/.source;
/** An array's type, the point that ends `1.` and the comma that ends `(1,)`. */
const NOISE = /,\s*dtype=(?:\w+|'[^']*')|(?<=\d)\.(?![\d.])|,(?=\))/.source;
/** NumPy prints an array without commas, so the space between two texts, dicts or arrays is taken too. */
const TOKEN = new RegExp(`(${TEXT}|${WORD}|${CALL}|[()}])(\\s+(?=["'{]|array\\())?|${NOISE}`, "gs");
const ESCAPE = /\\(x[\da-f]{2}|u[\da-f]{4}|U[\da-f]{8}|.)/gs;
const CONTROLS: Record<string, string> = { n: "\n", r: "\r", t: "\t" };
const WORDS: Record<string, string> = {
  ...{ True: "true", False: "false", None: "null", nan: "NaN", inf: "Infinity" },
  ...{ "np.True_": "true", "np.False_": "false", "}": "}" },
};

/** A list or a dict as JSON or as Python prints it, which is how pandas saves one in CSV. Other text gives nothing. */
export function parseLiteral(text: string): Json | undefined {
  return unlessFails(() => parseJson(text)) ?? unlessFails(() => parseJson(asJson(text)));
}

function asJson(text: string): string {
  const closers: string[] = [];
  return text.replace(TOKEN, (_whole, token: string | undefined, gap: string | undefined) => {
    if (token === undefined) return "";
    if (token.endsWith("(")) {
      closers.push(token === "(" ? "]" : "");
      return token === "(" ? "[" : "";
    }
    const json =
      token === ")"
        ? (closers.pop() ?? token)
        : (WORDS[token] ?? JSON.stringify(token.slice(1, -1).replace(ESCAPE, unescaped)));
    return gap === undefined ? json : `${json},`;
  });
}

function unescaped(_whole: string, code: string): string {
  return code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (CONTROLS[code] ?? code);
}
