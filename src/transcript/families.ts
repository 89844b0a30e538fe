// How each family of models marks its turns, its reasoning and its use of tools. A new family is a row here, and a
// rendering in test/transcript/render.ts.

/** A marker's text, perhaps with a pattern that must follow it and is then part of it. */
export type Opener = string | readonly [text: string, rest: RegExp];

/** Without a closer, it lasts until the turn ends. */
export type Block = readonly [open: Opener, close?: string];

export interface Family {
  name: string;
  /** What opens a turn, and its role. Without one, the pattern's first group names the role. */
  headers?: readonly (readonly [open: Opener, role?: string])[];
  /** What ends a turn. */
  ends?: readonly string[];
  /** Padding, and tokens that only wrap the model's words. */
  ignored?: readonly Opener[];
  reasoning?: readonly Block[];
  calls?: readonly Block[];
  results?: readonly Block[];
  /** Tags that wrap a result inside a tool's turn, and are ordinary text elsewhere. */
  envelopes?: readonly Block[];
  /** One turn of the model may take several messages, each with its own header and end. */
  splitsTurns?: true;
  /** A call may be JSON or Python, with no marker. */
  bareCalls?: true;
  /** A call may come before the reasoning is closed, and then closes it. */
  callsEndReasoning?: true;
  /** Its markers are ordinary XML, so they count only once the model is known to be of this family. */
  plainTags?: true;
}

/** Whatever follows this belongs to another document. */
export const END_OF_TEXT = "<|endoftext|>";
export const THINK = ["<think>", "</think>"] as const;
/** Granite's wrapper of an answer after reasoning. Elsewhere it is ordinary text. */
export const RESPONSE = ["<response>", "</response>"] as const;
/** GLM's vision models put their answer between these. */
export const BOX = ["<|begin_of_box|>", "<|end_of_box|>"] as const;

const tag = (name: string): Block => [`<${name}>`, `</${name}>`];
const ROLE_LINE = /([\w-]{1,30})(?:\n|$)/;
const CHATML = { headers: [[["<|im_start|>", ROLE_LINE]]], ends: ["<|im_end|>"] } as const;
const HARMONY_HEADERS = [
  [["<|start|>", /(assistant)/]],
  [["<|start|>", /([\w.-]{1,200})(?: [^<\n]{0,200})?(?:<\|channel\|>\w{1,20})?<\|message\|>/]],
] as const;

/** Any model can be prompted to write these. */
export const COMMON: Family = {
  name: "Any model",
  ends: [END_OF_TEXT],
  ignored: ["<|begin_of_solution|>", "<|end_of_solution|>"],
  reasoning: [THINK, tag("thinking"), ["<|begin_of_thought|>", "<|end_of_thought|>"]],
  calls: [tag("tool_call")],
  results: [tag("tool_response")],
};

/** Search-R1's and ReTool's tags, which are also ordinary HTML. Each call has the name of its one argument. */
export const INLINE = {
  calls: { search: "query", code: "code" },
  results: [tag("information"), tag("interpreter")],
  /** What both insert after an invalid action. It quotes an answer's tags. */
  reminder: ["My previous action is invalid. If I want to ", /[^\n\d]{0,260}?Let me try again\./],
} as const;

export const FAMILIES: readonly Family[] = [
  { name: "Qwen, Nemotron 3", ...CHATML },
  { name: "SmolVLM", ends: ["<end_of_utterance>"] },
  { name: "OLMo 3", ...CHATML, calls: [tag("function_calls")] },
  { name: "Phi-4", ...CHATML, headers: [[["<|im_start|>", /(\w{1,30})<\|im_sep\|>/]]] },
  {
    name: "LFM2",
    ...CHATML,
    calls: [["<|tool_call_start|>", "<|tool_call_end|>"]],
    results: [["<|tool_response_start|>", "<|tool_response_end|>"]],
  },
  {
    name: "DeepSeek",
    headers: [
      ["<｜User｜>", "user"],
      ["<｜Assistant｜>", "assistant"],
      ["<function_results>", "tool"],
      ["</function_results>", "assistant"],
    ],
    ends: ["<｜end▁of▁sentence｜>"],
    calls: [
      ["<｜tool▁call▁begin｜>", "<｜tool▁call▁end｜>"],
      ...["function_calls", "tool_calls", " calls"].map((name) => tag(`｜DSML｜${name}`)),
    ],
    results: [["<｜tool▁output▁begin｜>", "<｜tool▁output▁end｜>"]],
    envelopes: [tag("result"), tag("tool_result")],
  },
  {
    name: "Llama 3",
    headers: [[["<|start_header_id|>", /(\w{1,30})<\|end_header_id\|>\n{0,2}/]]],
    ends: ["<|eot_id|>", "<|eom_id|>", "<|end_of_text|>"],
    calls: [["<|python_tag|>"]],
    bareCalls: true,
  },
  {
    name: "Llama 4",
    headers: [[["<|header_start|>", /(\w{1,30})<\|header_end\|>\n{0,2}/]]],
    ends: ["<|eot|>", "<|eom|>", "<|end_of_text|>"],
    calls: [["<|python_start|>", "<|python_end|>"]],
    bareCalls: true,
  },
  {
    name: "Gemma 3",
    headers: [[["<start_of_turn>", ROLE_LINE]]],
    ends: ["<end_of_turn>", "<eos>"],
    ignored: ["<bos>", "<pad>"],
  },
  {
    name: "Gemma 4",
    headers: [[["<|turn>", ROLE_LINE]]],
    ends: ["<turn|>", "<eos>"],
    ignored: ["<bos>", "<pad>"],
    reasoning: [["<|channel>thought", "<channel|>"]],
    calls: [["<|tool_call>", "<tool_call|>"]],
    results: [["<|tool_response>", "<tool_response|>"]],
  },
  {
    name: "Mistral",
    headers: [
      ["[INST]", "user"],
      ["[/INST]", "assistant"],
    ],
    ends: ["</s>"],
    ignored: [["<s>", /(?<=^<s>|>\s?<s>)/], "<pad>"],
    reasoning: [["[THINK]", "[/THINK]"]],
    calls: [["[TOOL_CALLS]"]],
    results: [["[TOOL_RESULTS]", "[/TOOL_RESULTS]"]],
  },
  {
    name: "GLM",
    headers: [
      ["<|user|>", "user"],
      ["<|assistant|>", "assistant"],
      ["<|observation|>", "tool"],
    ],
    ignored: ["[gMASK]"],
  },
  {
    name: "Phi-4-mini",
    headers: [
      ["<|user|>", "user"],
      ["<|assistant|>", "assistant"],
    ],
    ends: ["<|end|>"],
  },
  {
    name: "Kimi K2, Kimi-VL",
    headers: [
      ["<|im_user|>user<|im_middle|>", "user"],
      ["<|im_assistant|>assistant<|im_middle|>", "assistant"],
      [["<|im_system|>", /([\w.-]{0,200})<\|im_middle\|>(?:## Return of \S{0,200}\n)?/]],
    ],
    ends: ["<|im_end|>", "[EOS]"],
    ignored: ["[PAD]"],
    reasoning: [["◁think▷", "◁/think▷"]],
    calls: [["<|tool_call_begin|>", "<|tool_call_end|>"]],
    callsEndReasoning: true,
  },
  {
    name: "Kimi K3",
    headers: [[["<|open|>message", / role="(\w{1,30})"[^<\n]{0,400}<\|sep\|>/]]],
    ends: ["<|close|>message<|sep|>", "<|end_of_msg|>"],
    ignored: ["<|open|>response<|sep|>", "<|close|>response<|sep|>"],
    reasoning: [["<|open|>think<|sep|>", "<|close|>think<|sep|>"]],
    calls: [["<|open|>tools<|sep|>", "<|close|>tools<|sep|>"]],
  },
  {
    name: "MiniMax",
    headers: [[["]~b]", ROLE_LINE]]],
    ends: ["[e~["],
    ignored: ["]!p~[", "]~!b[", "]<]minimax[>["],
    reasoning: [tag("mm:think")],
    calls: [tag("minimax:tool_call")],
    envelopes: [RESPONSE],
  },
  {
    name: "Seed-OSS",
    headers: [[["<seed:bos>", ROLE_LINE]]],
    ends: ["<seed:eos>"],
    ignored: ["<seed:pad>"],
    reasoning: [tag("seed:think")],
    calls: [tag("seed:tool_call")],
  },
  {
    name: "gpt-oss",
    headers: HARMONY_HEADERS,
    ends: ["<|return|>", "<|call|>", "<|end|>"],
    ignored: [["<|channel|>", /(?:final|commentary)(?: ?(?:<\|constrain\|>)?\w{1,20})?<\|message\|>/]],
    reasoning: [["<|channel|>analysis<|message|>", "<|end|>"]],
    calls: [[["<|channel|>", /\w{1,20} to=/]], [["to=", /(?=[\w.-]{1,200} ?<\|(?:channel|constrain)\|>)/]]],
    splitsTurns: true,
  },
  {
    name: "Muse",
    headers: HARMONY_HEADERS,
    ends: ["<|eot|>", "<|eom|>"],
    ignored: [["to=", /[\w.-]{1,200}<\|message\|>/]],
    reasoning: [["to=self<|message|>", "<|eom|>"]],
    calls: [tag("atem:function_calls")],
    envelopes: [[["<tool_output", /[^<>\n]{0,200}>/], "</tool_output>"]],
    splitsTurns: true,
  },
  {
    name: "Inkling",
    headers: [
      ["<|message_user|>", "user"],
      ["<|message_model|>", "assistant"],
      [["<|message_tool|>", /[\w.-]{0,200}(?=<\|)/], "tool"],
    ],
    ends: ["<|end_message|>", "<|content_model_end_sampling|>"],
    reasoning: [["<|content_thinking|>", "<|end_message|>"]],
    calls: [["<|content_invoke_tool_json|>"]],
    splitsTurns: true,
  },
  {
    name: "Laguna",
    headers: [
      ["<user>", "user"],
      ["<assistant>", "assistant"],
    ],
    ends: ["</assistant>", "</user>"],
    plainTags: true,
  },
  {
    name: "Nemotron Nano v2",
    headers: [[["<SPECIAL_11>", ROLE_LINE]]],
    ends: ["<SPECIAL_12>"],
    calls: [tag("TOOLCALL")],
    results: [tag("TOOL_RESPONSE")],
  },
  {
    name: "Cohere",
    headers: [
      ["<|USER_TOKEN|>", "user"],
      ["<|CHATBOT_TOKEN|>", "assistant"],
      ["<|SYSTEM_TOKEN|>", "system"],
    ],
    ends: ["<|END_OF_TURN_TOKEN|>", "<EOS_TOKEN>"],
    ignored: ["<PAD>", "<BOS_TOKEN>"],
    reasoning: [["<|START_THINKING|>", "<|END_THINKING|>"]],
    calls: [["<|START_ACTION|>", "<|END_ACTION|>"]],
    results: [["<|START_TOOL_RESULT|>", "<|END_TOOL_RESULT|>"]],
  },
  {
    name: "Granite",
    headers: [[["<|start_of_role|>", /(\w{1,30})<\|end_of_role\|>/]]],
    ends: ["<|end_of_text|>"],
    reasoning: [["Here is my thought process:", "Here is my response:"]],
    calls: [["<|tool_call|>"]],
  },
];
