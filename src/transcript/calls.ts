// Reads the names and arguments of tool calls, in each of the ways that families spell them.

import type { ToolCall } from "../model/rollout.js";
import { isObject, type Json, type JsonObject, jsonOrText, setKey, stringifyJson } from "../util/json.js";
import { parseLiteral } from "../util/python-literal.js";

type Syntax = (body: string) => ToolCall[] | undefined;

/** The calls that a block holds, or `undefined` if it is malformed. */
export function callsIn(block: string): ToolCall[] | undefined {
  const body = block.replaceAll("]<]minimax[>[", "").trim();
  for (const syntax of SYNTAXES) {
    const calls = syntax(body);
    if (calls !== undefined && calls.length > 0) return calls;
  }
  return undefined;
}

const NAME_KEYS = ["name", "tool_name"];
const ARGUMENT_KEYS = ["arguments", "parameters", "args", "input", "action"];

/** A call as any API or template has it. Arguments that are not JSON stay text. */
export function callOf(value: Json | undefined): ToolCall | undefined {
  if (!isObject(value)) return undefined;
  const call = isObject(value.function) ? value.function : value;
  const [name, given] = [NAME_KEYS, ARGUMENT_KEYS].map((keys) => keys.map((key) => call[key]).find(Boolean));
  if (typeof name !== "string") return undefined;
  return { name, arguments: typeof given === "string" ? jsonOrText(given) : (given ?? {}) };
}

/** The call that stands at `start` with no marker, and that nothing but another call or a result follows. */
export function bareCallAt(text: string, start: number, limit: number): { calls: ToolCall[]; end: number } | undefined {
  const head = text.slice(start, start + 240);
  if (!/^[;,]?\s*(?:\[\s*)?\{\s*"(?:name|type)"|^\[[A-Za-z_][\w.]+\((?:\w+ ?=|\))/.test(head)) return undefined;
  const end = bracketEnd(text, start + head.search(/[[{]/), limit);
  if (end === undefined || !/^\s*(?:$|ipython\n|[;,]?\s*\{)/.test(text.slice(end, Math.min(limit, end + 40))))
    return undefined;
  const body = text.slice(start, end);
  const calls = /"(?:parameters|arguments)"\s*:|\)\]$/.test(body) ? callsIn(body) : undefined;
  return calls && { calls, end };
}

/** Past the bracket that closes the one at `open`. Brackets in strings do not count. */
export function bracketEnd(text: string, open: number, limit = text.length): number | undefined {
  for (const { at, depth } of outsideStrings(text, open, limit)) if (depth === 0) return at + 1;
  return undefined;
}

/** Each bracket and comma, with the depth after it. */
function* outsideStrings(text: string, start: number, limit: number): Generator<{ at: number; depth: number }> {
  let depth = 0;
  let quote = "";
  for (let at = start; at < limit; at++) {
    const char = text.charAt(at);
    if (quote !== "") {
      if (char === "\\") at++;
      else if (char === quote) quote = "";
    } else if (char === '"' || char === "'") quote = char;
    else if ("([{".includes(char)) yield { at, depth: ++depth };
    else if (")]}".includes(char)) yield { at, depth: --depth };
    else if (char === ",") yield { at, depth };
  }
}

/** The calls that stand one after another, if nothing else does. */
function sequence(body: string, start: RegExp, read: (head: string, bracketed: string) => ToolCall | undefined) {
  const calls: ToolCall[] = [];
  for (let at = 0; at < body.length; ) {
    start.lastIndex = at;
    const head = start.exec(body);
    const open = start.lastIndex;
    const end = head === null ? undefined : bracketEnd(body, open);
    const call = end === undefined ? undefined : read(head?.[1] ?? "", body.slice(open, end));
    if (call === undefined) return undefined;
    calls.push(call);
    at = end as number;
  }
  return calls;
}

function unlisted(body: string): string {
  return body.startsWith("[") && body.endsWith("]") ? body.slice(1, -1).trim() : body;
}

/** `{"name": …, "arguments": …}` */
const json: Syntax = (body) => sequence(unlisted(body), /[\s,;]*(?=\{)/y, (_, text) => callOf(parseLiteral(text)));

/** `name(key=value)` */
const python: Syntax = (body) =>
  sequence(unlisted(body), /[\s,;]*([A-Za-z_][\w.-]*)(?=\()/y, (name, text) => {
    const commas = [...outsideStrings(text, 0, text.length)].filter(({ at, depth }) => depth === 1 && text[at] === ",");
    const cuts = [0, ...commas.map(({ at }) => at), text.length - 1];
    const items = cuts.slice(1).map((end, index) => text.slice((cuts[index] as number) + 1, end).trim());
    const pairs = items.filter(Boolean).map((item) => /^([\w-]+)\s*=\s*(.*)$/s.exec(item));
    if (!pairs.every((pair) => pair !== null)) return undefined;
    return { name, arguments: objectOf(pairs.map(([, key = "", value = ""]) => [key, literalOr(value)])) };
  });

/** The name, some tokens, and the arguments as JSON: DeepSeek, Kimi K2, Mistral and gpt-oss. */
const namedJson: Syntax = (body) => {
  const head =
    /^(?:function<｜tool▁sep｜>)?(?:functions\.)?([\w.-]{1,200})(?::\d+)?(?=[<[]|\s?[<`{]|\s\w)(?:(?:[^{]{0,200}?(?:<｜tool▁sep｜>|<\|tool_call_argument_begin\|>|\[ARGS\]|<\|message\|>))|\n```json|\s?(?=\{))/;
  const [lead, name] = head.exec(body) ?? [];
  if (lead === undefined || name === undefined) return undefined;
  const given = body.slice(lead.length, lead.endsWith("```json") && body.endsWith("```") ? -3 : undefined).trim();
  return [{ name, arguments: given === "" ? {} : jsonOrText(given) }];
};

/** `call:name{key:<|"|>text<|"|>}` */
const gemma: Syntax = (body) => {
  const [, name, fields] = /^call:([\w.:-]{1,200})(\{.*)$/s.exec(body) ?? [];
  if (name === undefined || fields === undefined) return undefined;
  const pieces = fields.split('<|"|>');
  const quoted = pieces.map((piece, at) =>
    at % 2 === 1 ? JSON.stringify(piece) : piece.replace(/([{,]\s?)([^\s{}[\],:"']+):/g, '$1"$2":'),
  );
  return [{ name, arguments: parseLiteral(quoted.join("")) ?? fields }];
};

const FUNCTION =
  /<function=([^<>\n]{1,200})>|<(?:｜DSML｜ ?|\w{1,20}:)?invoke name="([^"\n]{1,200})">|<\|open\|>call tool="([^"\n]{1,200})"[^<]{0,80}<\|sep\|>/g;

/** Each way to open an argument, with what closes it. The groups are its name, and any word on its type. */
const PARAMETERS: [open: RegExp, close: (opening: RegExpExecArray) => string][] = [
  [/\s*<parameter=([^<>\n]{1,200})>/y, () => "</parameter>"],
  [
    /\s*<(?:｜DSML｜ ?|\w{1,20}:)?parameter name="([^"\n]{1,200})"([^<>]{0,40})>/y,
    ([opening]) => `</${opening.trimStart().slice(1).split(" name=")[0]}>`,
  ],
  [/\s*<\|open\|>argument key="([^"\n]{1,200})"([^<]{0,40})<\|sep\|>/y, () => "<|close|>argument<|sep|>"],
  [/\s*<arg_key>([^<]{1,200})<\/arg_key>\s*<arg_value>/y, () => "</arg_value>"],
  [/\s*<([\w.-]{1,200})>/y, ([, name]) => `</${name}>`],
];

const untypedArguments = new WeakMap<JsonObject, Map<string, string>>();

/** The text of each argument whose spelling has no types, so that a tool's schema can decide them. */
export function untypedIn(given: JsonObject): ReadonlyMap<string, string> | undefined {
  return untypedArguments.get(given);
}

function parametersIn(text: string): JsonObject {
  const entries: [string, Json][] = [];
  const untyped = new Map<string, string>();
  for (let at = 0, more = true; more; ) {
    more = PARAMETERS.some(([open, closerOf]) => {
      open.lastIndex = at;
      const opening = open.exec(text);
      const end = opening === null ? -1 : text.indexOf(closerOf(opening), open.lastIndex);
      if (opening === null || end < 0) return false;
      const value = text.slice(open.lastIndex, end);
      const isText = /string="true"|type="string"/.test(opening[2] ?? "");
      const [name, bare] = [opening[1] ?? "", value.replace(/^\n|\n$/g, "")];
      entries.push([name, isText ? value : typed(bare)]);
      if (!isText) untyped.set(name, bare);
      at = end + closerOf(opening).length;
      return true;
    });
  }
  const parameters = objectOf(entries);
  untypedArguments.set(parameters, untyped);
  return parameters;
}

/** A tag for the function and one for each argument: Qwen 3.5, Seed, MiniMax, DeepSeek V3.2 and Kimi K3. */
const tagged: Syntax = (body) => {
  const heads = body.startsWith("<") ? [...body.matchAll(FUNCTION)] : [];
  return heads.map((head, index) => ({
    name: head[1] ?? head[2] ?? head[3] ?? "",
    arguments: parametersIn(body.slice(head.index + head[0].length, heads[index + 1]?.index)),
  }));
};

/** `name<arg_key>…` */
const glm: Syntax = (body) => {
  const name = /^[A-Za-z_][\w.-]{0,200}(?=\s*<arg_key>|$)/.exec(body)?.[0];
  return name === undefined ? undefined : [{ name, arguments: parametersIn(body.slice(name.length)) }];
};

const SYNTAXES = [json, tagged, gemma, glm, namedJson, python];

/** Tags do not say whether `5` is a number. It is taken for one only if no character is lost by that. */
function typed(text: string): Json {
  const value = /^(?:[[{\d-]|(?:true|false|null|True|False|None)$)/.test(text) ? parseLiteral(text) : undefined;
  if (value === undefined || (typeof value === "number" && stringifyJson(value) !== text)) return text;
  return value;
}

function literalOr(text: string): Json {
  const value = parseLiteral(text);
  return value === undefined ? text : value;
}

function objectOf(entries: [string, Json][]): JsonObject {
  const object: JsonObject = {};
  for (const [key, value] of entries) setKey(object, key, value);
  return object;
}
