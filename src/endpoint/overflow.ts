// How servers say that a request does not fit the model. Few have a code for it, and no two word it alike.

/** These mean an overflow under any status, since proxies pass it on as a 500. */
const OVERFLOW = [
  /context[ _]?(length|size|window|limit)/, // OpenAI, vLLM, SGLang, llama.cpp, Anthropic, Mistral, LiteLLM
  /context (is )?(overflow|too long)|too long.{0,80}context\b/,
  /max_model_len|max_num_tokens|max_seq_len|max_prompt_tokens/, // vLLM, TensorRT-LLM, Copilot
  /max_tokens must be at least 1, got -/, // vLLM, of the room that the prompt leaves
  /exceeds the maximum number of tokens/, // Gemini
  /(input|prompt) (tokens?|length)\b.{0,40}\bexceed/, // OpenAI, SGLang
  /max(imum)? (allowed )?(model|prompt|input|sequence) length/, // xAI, vLLM, OpenRouter
  /(prompt|input) (is )?too long/, // Anthropic, Bedrock, Ollama
  /`inputs` (tokens \+|must have less than)/, // Text Generation Inference
  /model token limit|range of input length|reduce the length of the (messages|prompt|input)/, // Kimi, Qwen, Groq
];
/** From a server that is failing, these could be about time or load. */
const OVERFLOW_IF_REFUSED = [
  /too long|max(imum)? length|too many (input )?tokens/,
  /string_above_max_length|request_too_large|tokens_limit_reached/,
];

const CONTEXT = [
  /(?:context (?:length|size|window)|max_model_len|max_total_tokens)(?: is| of)?(?: only)?[ =(:]+(\d[\d,]*)/,
  /context limit: \d+ \+ \d+ > (\d+)/,
  /supports at most (\d+) completion tokens/,
  /max_(?:new_|completion_)?tokens.{0,40}?(?:<=|less than or equal to|at most|\[1,|> ) ?`?(\d+)/,
];
/** Not after "at least", which is where vLLM stopped counting. */
const PROMPT_TOKENS =
  /(?<!at least |\d)(\d+) (?:in the messages|in your prompt|input tokens|tokens from the input|`inputs` tokens)/;

export function saysOverflow(text: string, refused: boolean): boolean {
  const lower = text.toLowerCase();
  return [...OVERFLOW, ...(refused ? OVERFLOW_IF_REFUSED : [])].some((wording) => wording.test(lower));
}

/** The most tokens that the model takes, and how many of them the prompt has, where a refusal says so. */
export function tokensStated(message: string): { context: number | undefined; prompt: number | undefined } {
  const numberBy = (wording: RegExp): number | undefined =>
    Number(wording.exec(message.toLowerCase())?.[1]?.replaceAll(",", "")) || undefined;
  return { context: CONTEXT.map(numberBy).find(Boolean), prompt: numberBy(PROMPT_TOKENS) };
}
