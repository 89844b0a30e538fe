import { type Json, parseJson } from "./json.js";

const TEXT = /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"/.source;
/** NumPy prints an array without commas, so the space between two texts or two dicts is taken too. */
const TOKEN = new RegExp(`(${TEXT}|\\b(?:True|False|None|nan|inf)\\b|[()}])(\\s+(?=["'{]))?`, "gs");
const ESCAPE = /\\(x[\da-f]{2}|u[\da-f]{4}|U[\da-f]{8}|.)/gs;
const CONTROLS: Record<string, string> = { n: "\n", r: "\r", t: "\t" };
const WORDS: Record<string, string> = {
  ...{ True: "true", False: "false", None: "null", nan: "NaN", inf: "Infinity" },
  ...{ "(": "[", ")": "]", "}": "}" },
};

/** A list or a dict as JSON or as Python prints it, which is how pandas saves one in CSV. Other text gives nothing. */
export function parseLiteral(text: string): Json | undefined {
  return attempt(() => text) ?? attempt(() => text.replace(TOKEN, asJson));
}

function attempt(json: () => string): Json | undefined {
  try {
    return parseJson(json());
  } catch {
    return undefined;
  }
}

function asJson(_whole: string, token: string, gap: string | undefined): string {
  const json = WORDS[token] ?? JSON.stringify(token.slice(1, -1).replace(ESCAPE, unescaped));
  return gap === undefined ? json : `${json},`;
}

function unescaped(_whole: string, code: string): string {
  return code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (CONTROLS[code] ?? code);
}
