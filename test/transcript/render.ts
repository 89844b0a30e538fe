// Renders a conversation as each family's template does, written apart from the table that reads it.
const json = JSON.stringify;
const entries = (call) => Object.entries(call.arguments);
const plain = (value) => (typeof value === "string" ? value : json(value));
const each = (calls, render, joint = "") => calls.map(render).join(joint);
const wrap = (open, close) => (text) => open + text + close;

const think = wrap("<think>\n", "\n</think>\n\n");
const hermes = (calls) => each(calls, (call) => `<tool_call>\n${json(call)}\n</tool_call>`, "\n");
const pythonic = (call) => `${call.name}(${each(entries(call), ([key, value]) => `${key}=${json(value)}`, ", ")})`;
const functionTags = (call) =>
  `<function=${call.name}>\n${each(entries(call), ([key, value]) => `<parameter=${key}>\n${plain(value)}\n</parameter>\n`)}</function>`;
const invoke = (prefix) => (call) =>
  `<${prefix}invoke name="${call.name}">\n${each(entries(call), ([key, value]) => `<${prefix}parameter name="${key}"${prefix.includes("DSML") ? ` string="${typeof value === "string"}"` : ""}>${plain(value)}</${prefix}parameter>\n`)}</${prefix}invoke>\n`;
const argumentTags = (calls) =>
  each(
    calls,
    (call) =>
      `<tool_call>${call.name}${each(entries(call), ([key, value]) => `<arg_key>${key}</arg_key><arg_value>${plain(value)}</arg_value>`)}</tool_call>`,
  );
const gemmaValue = (value) =>
  typeof value === "string" ? `<|"|>${value}<|"|>` : Array.isArray(value) ? `[${value.map(gemmaValue)}]` : json(value);

/** Headers, and turns for the user and for tools, of a family that names roles between two tokens. */
function named(open, close, end, { model = "assistant", tool = "tool", envelope = (text) => text } = {}) {
  const header = open + model + close;
  const other = (role, text) => `${open}${role}${close}${text}${end}${header}`;
  return { header, end, user: (text) => other("user", text), result: (text) => other(tool, envelope(text)) };
}

const chatml = (options?) => named("<|im_start|>", "\n", "<|im_end|>\n", options);
const qwen = { ...chatml({ tool: "user", envelope: wrap("<tool_response>\n", "\n</tool_response>") }), think };
const deepseek = {
  header: "<｜Assistant｜>",
  end: "<｜end▁of▁sentence｜>",
  think,
  user: wrap("<｜User｜>", "<｜Assistant｜>"),
};
const minimax = named("]~b]", "\n", "[e~[\n", { model: "ai", envelope: wrap("<response>", "</response>") });
const mistral = {
  header: "[/INST]",
  end: "</s>",
  think: wrap("[THINK]", "[/THINK]"),
  user: wrap("[INST]", "[/INST]"),
  result: wrap("[TOOL_RESULTS]", "[/TOOL_RESULTS]"),
};
const kimi = {
  header: "<|im_assistant|>assistant<|im_middle|>",
  end: "<|im_end|>",
  user: wrap("<|im_user|>user<|im_middle|>", "<|im_end|><|im_assistant|>assistant<|im_middle|>"),
};
const cohereTurn = (role) =>
  wrap(`<|START_OF_TURN_TOKEN|><|${role}_TOKEN|>`, "<|END_OF_TURN_TOKEN|><|START_OF_TURN_TOKEN|><|CHATBOT_TOKEN|>");
const granite = named("<|start_of_role|>", "<|end_of_role|>", "<|end_of_text|>\n");
const harmony = (messages) => messages.filter(Boolean).join("<|end|><|start|>assistant");

/** By the family's name in the table. `bare` says that a turn is text or one call, and never both. */
export const TEMPLATES = {
  "Qwen, Nemotron 3": [
    { ...qwen, calls: hermes },
    { ...qwen, calls: (calls) => each(calls, (call) => `<tool_call>\n${functionTags(call)}\n</tool_call>`, "\n") },
  ],
  SmolVLM: [{ header: "Assistant:", end: "<end_of_utterance>\n" }],
  "OLMo 3": [
    {
      ...chatml({ tool: "environment" }),
      think,
      calls: (calls) => `<function_calls>${each(calls, pythonic, "\n")}</function_calls>`,
    },
  ],
  "Phi-4": [named("<|im_start|>", "<|im_sep|>", "<|im_end|>")],
  LFM2: [
    {
      ...chatml({ envelope: wrap("<|tool_response_start|>", "<|tool_response_end|>") }),
      think,
      calls: (calls) => `<|tool_call_start|>[${each(calls, pythonic, ", ")}]<|tool_call_end|>`,
    },
  ],
  DeepSeek: [
    ...[
      (call) => `function<｜tool▁sep｜>${call.name}\n\`\`\`json\n${json(call.arguments)}\n\`\`\``,
      (call) => `${call.name}<｜tool▁sep｜>${json(call.arguments)}`,
    ].map((body) => ({
      ...deepseek,
      calls: (calls) =>
        `<｜tool▁calls▁begin｜>${each(calls, (call) => `<｜tool▁call▁begin｜>${body(call)}<｜tool▁call▁end｜>`)}<｜tool▁calls▁end｜>`,
      result: wrap("<｜tool▁outputs▁begin｜><｜tool▁output▁begin｜>", "<｜tool▁output▁end｜><｜tool▁outputs▁end｜>"),
    })),
    {
      ...deepseek,
      calls: (calls) => `\n\n<｜DSML｜function_calls>\n${each(calls, invoke("｜DSML｜"))}</｜DSML｜function_calls>`,
      result: wrap("\n\n<function_results>\n<result>", "</result>\n</function_results>\n\n"),
    },
    {
      ...deepseek,
      calls: (calls) => `\n\n<｜DSML｜ calls>\n${each(calls, invoke("｜DSML｜ "))}</｜DSML｜ calls>`,
      result: wrap("<｜User｜><tool_result>", "</tool_result><｜Assistant｜>"),
    },
  ],
  "Llama 3": [
    {
      ...named("<|start_header_id|>", "<|end_header_id|>\n\n", "<|eot_id|>", { tool: "ipython" }),
      bare: true,
      calls: ([call]) => json({ name: call.name, parameters: call.arguments }),
    },
  ],
  "Llama 4": [
    {
      ...named("<|header_start|>", "<|header_end|>\n\n", "<|eot|>", { tool: "ipython" }),
      bare: true,
      calls: ([call]) => `[${pythonic(call)}]`,
    },
  ],
  "Gemma 3": [named("<start_of_turn>", "\n", "<end_of_turn>\n", { model: "model" })],
  "Gemma 4": [
    {
      ...named("<|turn>", "\n", "<turn|>\n", { model: "model" }),
      think: wrap("<|channel>thought\n", "\n<channel|>"),
      calls: (calls) =>
        each(
          calls,
          (call) =>
            `<|tool_call>call:${call.name}{${entries(call).map(([key, value]) => `${key}:${gemmaValue(value)}`)}}<tool_call|>`,
        ),
      callEnd: "",
      result: wrap("<|tool_response>", "<tool_response|>"),
    },
  ],
  Mistral: [
    { ...mistral, calls: (calls) => each(calls, (call) => `[TOOL_CALLS]${call.name}[ARGS]${json(call.arguments)}`) },
    { ...mistral, calls: (calls) => `[TOOL_CALLS]${json(calls)}` },
  ],
  GLM: [
    {
      header: "<|assistant|>",
      end: "",
      think,
      calls: argumentTags,
      user: wrap("<|user|>", "<|assistant|>"),
      result: wrap("<|observation|><tool_response>", "</tool_response><|assistant|>"),
    },
  ],
  "Phi-4-mini": [{ header: "<|assistant|>", end: "<|end|>", think, user: wrap("<|user|>", "<|end|><|assistant|>") }],
  "Kimi K2, Kimi-VL": [
    { ...kimi, think: wrap("◁think▷", "◁/think▷") },
    {
      ...kimi,
      think,
      calls: (calls) =>
        `<|tool_calls_section_begin|>${each(calls, (call) => `<|tool_call_begin|>functions.${call.name}:0<|tool_call_argument_begin|>${json(call.arguments)}<|tool_call_end|>`)}<|tool_calls_section_end|>`,
      result: wrap("<|im_system|>tool<|im_middle|>## Return of functions.f:0\n", `<|im_end|>${kimi.header}`),
    },
  ],
  "Kimi K3": [
    {
      ...named('<|open|>message role="', '"<|sep|>', "<|close|>message<|sep|><|end_of_msg|>"),
      think: wrap("<|open|>think<|sep|>", "<|close|>think<|sep|>"),
      say: wrap("<|open|>response<|sep|>", "<|close|>response<|sep|>"),
      calls: (calls) =>
        `<|open|>tools<|sep|>${each(calls, (call) => `<|open|>call tool="${call.name}" index="1"<|sep|>${each(entries(call), ([key, value]) => `<|open|>argument key="${key}" type="${typeof value}"<|sep|>${plain(value)}<|close|>argument<|sep|>`)}<|close|>call<|sep|>`)}<|close|>tools<|sep|>`,
    },
  ],
  MiniMax: [
    { ...minimax, think, calls: (calls) => `<minimax:tool_call>\n${each(calls, invoke(""))}</minimax:tool_call>` },
    {
      ...minimax,
      think: wrap("<mm:think>", "</mm:think>"),
      calls: (calls) =>
        [
          "",
          "<tool_call>\n",
          ...calls.flatMap((call) => [
            `<invoke name="${call.name}">`,
            ...entries(call).flatMap(([key, value]) => [`<${key}>${plain(value)}`, `</${key}>`]),
            "</invoke>\n",
          ]),
          "</tool_call>",
        ].join("]<]minimax[>["),
    },
  ],
  "Seed-OSS": [
    {
      ...named("<seed:bos>", "\n", "<seed:eos>"),
      think: wrap("<seed:think>", "</seed:think>\n"),
      calls: (calls) => each(calls, (call) => `<seed:tool_call>\n${functionTags(call)}\n</seed:tool_call>`, "\n"),
    },
  ],
  "gpt-oss": [
    (call) => ` to=functions.${call.name}<|channel|>commentary json<|message|>`,
    (call) => `<|channel|>commentary to=functions.${call.name} <|constrain|>json<|message|>`,
  ].map((head) => ({
    header: "<|start|>assistant",
    end: "<|end|>",
    callEnd: "<|call|>",
    think: wrap("<|channel|>analysis<|message|>", ""),
    say: wrap("<|channel|>final<|message|>", ""),
    calls: (calls) => harmony(calls.map((call) => head(call) + json(call.arguments))),
    join: harmony,
    user: wrap("<|start|>user<|message|>", "<|end|><|start|>assistant"),
    result: wrap("<|start|>functions.f to=assistant<|channel|>commentary<|message|>", "<|end|><|start|>assistant"),
  })),
  Muse: [
    {
      header: "<|start|>assistant",
      end: "<|eot|>",
      think: wrap(" to=self<|message|>", ""),
      say: wrap(" to=user<|message|>", ""),
      calls: (calls) => ` to=f<|message|><atem:function_calls>\n${each(calls, invoke("atem:"))}</atem:function_calls>`,
      join: (messages) => messages.filter(Boolean).join("<|eom|><|start|>assistant"),
      user: wrap("<|start|>user<|message|>", "<|eot|><|start|>assistant"),
      result: wrap('<|start|>tool f<|message|><tool_output name="f">\n', "\n</tool_output><|eot|><|start|>assistant"),
    },
  ],
  Inkling: [
    {
      header: "<|message_model|>",
      end: "<|end_message|><|content_model_end_sampling|>",
      think: wrap("<|content_thinking|>", ""),
      say: wrap("<|content_text|>", ""),
      calls: (calls) =>
        each(
          calls,
          (call) => `${call.name}<|content_invoke_tool_json|>${json({ name: call.name, args: call.arguments })}`,
          "<|end_message|><|message_model|>",
        ),
      join: (messages) => messages.filter(Boolean).join("<|end_message|><|message_model|>"),
      user: wrap("<|message_user|><|content_text|>", "<|end_message|><|message_model|>"),
      result: wrap("<|message_tool|>f<|content_text|>", "<|end_message|><|message_model|>"),
    },
  ],
  Laguna: [
    {
      header: "<assistant>",
      end: "</assistant>\n",
      think,
      calls: argumentTags,
      user: wrap("<user>", "</user>\n<assistant>"),
      result: wrap("<tool_response>", "</tool_response>\n<assistant>"),
    },
  ],
  "Nemotron Nano v2": [
    {
      header: "<SPECIAL_11>Assistant\n",
      end: "\n<SPECIAL_12>\n",
      think,
      calls: (calls) => `<TOOLCALL>${json(calls)}</TOOLCALL>`,
      user: wrap("<SPECIAL_11>User\n", "\n<SPECIAL_11>Assistant\n"),
      result: wrap("<SPECIAL_11>User\n<TOOL_RESPONSE>", "</TOOL_RESPONSE><SPECIAL_11>Assistant\n"),
    },
  ],
  Cohere: [
    {
      header: "<|START_OF_TURN_TOKEN|><|CHATBOT_TOKEN|>",
      end: "<|END_OF_TURN_TOKEN|>",
      think: wrap("<|START_THINKING|>", "<|END_THINKING|>"),
      say: wrap("<|START_RESPONSE|>", "<|END_RESPONSE|>"),
      calls: (calls) =>
        `<|START_ACTION|>${json(
          calls.map((call) => ({ tool_call_id: "0", tool_name: call.name, parameters: call.arguments })),
          null,
          2,
        )}<|END_ACTION|>`,
      user: cohereTurn("USER"),
      result: (text) => cohereTurn("SYSTEM")(`<|START_TOOL_RESULT|>${text}<|END_TOOL_RESULT|>`),
    },
  ],
  Granite: [
    { ...granite, think: wrap("Here is my thought process:\n", "\nHere is my response:\n"), calls: hermes },
    { ...granite, think, calls: (calls) => `<|tool_call|>${json(calls)}` },
  ],
};

export function render(template, turns) {
  const { think, say = (text) => text, calls, join = (pieces) => pieces.join(""), end, callEnd = end } = template;
  return each(turns, ({ role, reasoning, text, tool_calls }) => {
    if (role !== "assistant") return (role === "tool" ? template.result : template.user)(text);
    const called = tool_calls.length > 0;
    return (
      join([reasoning && think(reasoning), text && say(text), called ? calls(tool_calls) : ""]) +
      (called ? callEnd : end)
    );
  });
}
