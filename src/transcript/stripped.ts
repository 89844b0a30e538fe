// Text that was decoded without its special tokens keeps the words that stood between them.
import { bracketEnd } from "./calls.js";

/** After a call: the header of the tool's turn. */
export const TOOL_WORD = /\s*(?:(?:user|User|tool|ipython|environment)(?:\n+|(?=<))|[\w.-]{0,200}## Return of \S+\n)/y;
/** After another's turn: the model's header. */
export const ASSISTANT_WORD = /[Aa]ssistant(?![a-z ,.;:'")])\n{0,2}|\n(?:ai|model)\n/g;

const HARMONY_START =
  /^(?:analysis(?![\s.,:;_(]|$)|(?:analysis|commentary)? ?to=[a-z]+\b|final(?=[\\#*$]|[A-Z\d]\S{0,40}\s))/;
const CALL = String.raw`(?:(?:analysis|commentary) ?)? ?to=([\w.-]{1,200}?)(?:analysis|commentary)?(?: ?(?:json|code)|(?=\{))`;
const HARMONY_HEADER = new RegExp(
  String.raw`(?:^|assistant)(?:${CALL}|(analysis|commentary|final))|((?:functions\.|browser\.|python)[\w.-]{0,200}) to=assistant(?:analysis|commentary)?`,
  "g",
);

/** gpt-oss's text with its tokens back in place, or the same text if it is not that. */
export function withHarmonyTokens(text: string, expected: boolean): string {
  if (!/^[acft ]/.test(text)) return text;
  const isStripped =
    HARMONY_START.test(text) || (text.startsWith("analysis") && (expected || text.includes("assistantfinal")));
  if (!isStripped || text.includes("<|message|>")) return text;
  return text.replace(HARMONY_HEADER, (_, callee?: string, channel?: string, tool?: string, at?: number) => {
    if (tool !== undefined) return `<|call|><|start|>${tool}<|message|>`;
    const opening = at === 0 ? "" : "<|end|><|start|>assistant";
    return `${opening}<|channel|>${channel ?? `commentary to=${callee}`}<|message|>`;
  });
}

const GEMMA_TOOL = /(call|response):[\w.-]{1,200}(?=\{)/g;

/** The same for Gemma 4's calls and results. Nothing remains to tell its reasoning from its answer. */
export function withGemmaTokens(text: string, expected: boolean): string {
  if (!(expected || text.startsWith("thought\n") || text.startsWith("call:")) || text.includes("<|")) return text;
  let [result, from] = ["", 0];
  GEMMA_TOOL.lastIndex = 0;
  for (let found = GEMMA_TOOL.exec(text); found !== null; found = GEMMA_TOOL.exec(text)) {
    const end = bracketEnd(text, GEMMA_TOOL.lastIndex) ?? text.length;
    result += `${text.slice(from, found.index)}<|tool_${found[1]}>${text.slice(found.index, end)}<tool_${found[1]}|>`;
    from = GEMMA_TOOL.lastIndex = end;
  }
  return result + text.slice(from);
}
