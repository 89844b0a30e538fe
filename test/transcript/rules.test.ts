import { expect, test } from "vitest";
import { exactMatch } from "../../src/rewards/answers/exact-match.js";
import { gsm8k } from "../../src/rewards/answers/gsm8k.js";
import { match } from "../../src/rewards/answers/match.js";
import { math } from "../../src/rewards/answers/math.js";
import { qa } from "../../src/rewards/answers/qa.js";
import { ifeval } from "../../src/rewards/format/ifeval/ifeval.js";
import { regex } from "../../src/rewards/format/regex.js";
import { repetition } from "../../src/rewards/format/repetition.js";
import { thinkFormat } from "../../src/rewards/format/think-format.js";
import { xmlFormat } from "../../src/rewards/format/xml-format.js";
import { rolloutOf, scoreWith } from "../support/reward.js";

const QWEN = "<|im_start|>user\nWhat is 6 times 7?<|im_end|>\n<|im_start|>assistant\n";
const OPENED = `${QWEN}<think>\n`;
const CALL = '<tool_call>{"name":"f","arguments":{}}</tool_call>';
const result = (text) => `${CALL}\nuser\n<tool_response>\n${text}\n</tool_response>\nassistant\n`;
const value = (reward, completion, reference, fields = {}, options = {}) =>
  scoreWith(reward, options)(completion, reference, fields).value;
const read = (completion, fields = {}, settings = {}) => rolloutOf({ completion, ...fields }, settings).transcript;
const said = (content, more = {}) => ({ role: "assistant", content, ...more });
const user = (content) => ({ role: "user", content });

test.each([
  ["<think>a</think>b", "b"],
  ["a</think>b</think>c", "c"],
  ["a<think>b</think>c<think>d</think>", "a\nc"],
  ["<think>a</think>b<think>c", ""],
  ["<|begin_of_thought|>a<|end_of_thought|><|begin_of_solution|>b<|end_of_solution|>", "b"],
  ["<think>a</think><response>b</response><|end_of_text|>", "b"],
  ["b <|im_end|>\n</s><｜end▁of▁sentence｜><pad>[PAD]<|dummy_85|>", "b"],
  ["<think>\n```python\nx = 1\n</think>\nSo:\n```\ny\n```", "So:\n```\ny\n```"],
  ["<think>I close with `</think>` later.</think>b", "b"],
  ['<think>It is "five"</think>"Five"', '"Five"'],
  ["analysisa.assistantfinalb", "b"],
  ["thought\na.call:f{x:1}response:f{value:\\boxed{2}}b", "thought\na.\n\nb"],
  ['{"name": "f", "parameters": {}}ipython\n\n\\boxed{2}assistant\n\nb', "b"],
  ["<seed:tool_call><function=f></function></seed:tool_call>tool\n\\boxed{2}assistant\nb", "b"],
  [
    "<|tool_call_begin|>functions.f:0<|tool_call_argument_begin|>{}<|tool_call_end|>f## Return of f:0\n2assistantB",
    "B",
  ],
  ["<think>a<|tool_calls_section_begin|><|tool_call_begin|>f:0<|tool_call_argument_begin|>{}<|tool_call_end|>", ""],
  [
    "a\nMy previous action is invalid. If I want to answer, it goes between <answer> and </answer>. Let me try again.\nb",
    "a\n\nb",
  ],
])("the reply of %j is %j", (completion, reply) => {
  expect(read(completion).reply).toBe(reply);
});

test.each([
  "a < b > c [1]",
  "analysis of the data shows a trend",
  "Use <code>x</code> and <search>y</search> here.",
  "Models stop on <eos> and pad with [PAD], as in `<|im_end|>`.",
  "Question: How many?\nAnswer: Five.\nQuestion: And then?\nAnswer: Six.",
  "A play.\nUser: Hello.\nAssistant: Hello.",
  "Here is my thought process: it is five.",
  "<response>ok</response>",
  '{"name": "Ada", "parameters": {"age": 36}}',
  "It was <s>41</s> 42.",
  "finalCount",
  "It drops `<think>.*` and ends with <|endoftext|> too.",
  "<user>Hi</user><assistant>Hello</assistant> and so on",
])("%j is ordinary text", (completion) => {
  expect(read(completion).reply).toBe(completion);
});

test.each([
  ["a template's opener", OPENED, undefined, ""],
  ["an opener with words after it", `${OPENED}Okay, so`, undefined, ""],
  ["an opener after plain text", "Solve it.\n<think>", undefined, ""],
  ["an assistant message to go on from", [user("Hi"), said("<think>")], undefined, ""],
  ["an empty pair, whatever the setting", `${OPENED}\n</think>\n\n`, true, "x"],
  ["a header alone, whatever the setting", `<|im_start|>system\nUse <think><|im_end|>\n${QWEN}`, true, "x"],
  ["the setting, where the prompt only mentions the tags", "Reason within <think></think>", true, ""],
  ["nothing", [user("Reason after <think>")], undefined, "x"],
])("whether reasoning was opened is told by %s", (_, prompt, opened_by_prompt, reply) => {
  expect(read("x", { prompt }, { opened_by_prompt })).toMatchObject({ reply, cut_off: reply === "" });
});

const LENGTH = { finish_reason: "length" };
const DRAFT = "One way gives \\boxed{42}. Wait, that skips a case, so let me redo the";

test.each([
  ["a box in a result", result("\\boxed{42}"), {}, 0],
  ["a box in a call", '<tool_call>{"name":"f","arguments":{"x":"\\\\boxed{42}"}}</tool_call>', {}, 0],
  ["a sum that leads on to a call", `So the job is 6 * 7.\n${CALL}`, {}, 0],
  ["a box before a call", `\\boxed{42}${result("ok")}Done.`, {}, 1],
  ["a box that a later turn replaces", `\\boxed{42}${result("no")}The answer is 41.`, {}, 0],
  ["a later turn that replaces a box", `\\boxed{41}${result("no")}So there are 42 of them.`, {}, 1],
  ["a box that a later turn takes back", `\\boxed{42}${result("no")}That was wrong.`, {}, 0],
  ["a box before a turn that was cut off", `\\boxed{42}${result("ok")}Now I`, LENGTH, 0],
  ["a box before a loop", `\\boxed{42}${result("ok")}so so so`, { finish_reason: "repetition" }, 0],
  [
    "an example before a turn that was cut off",
    [said("\\boxed{42}"), user("Now 6 * 7"), said(null, { reasoning: "Hm" })],
    LENGTH,
    0,
  ],
  ["a box before the user's last word", [said("\\boxed{42}"), user("Thanks")], {}, 1],
  ["unclosed reasoning left in a message", [said("So \\boxed{42}.")], { prompt: OPENED }, 0],
  ["a message whose reasoning was parsed", [said("\\boxed{42}", { reasoning_content: "Hm" })], { prompt: OPENED }, 1],
  ["Anthropic's cut-off", [said("So there are 42")], { stop_reason: "max_tokens" }, 0],
  ["the opener put back", "<think>\nHm.</think>\\boxed{42}", { prompt: OPENED }, 1],
  ["a draft that breaks off", DRAFT, {}, 0],
  ["a draft that the model ended itself", DRAFT, { finish_reason: "stop" }, 1],
  ["working that breaks off after closed reasoning", `<think>a</think>${DRAFT}`, LENGTH, 1],
  ["a pleasantry with no full stop", "\\boxed{42}\nLet me know if that helps", {}, 1],
  ["text after the end", "\\boxed{41}<|im_end|> \\boxed{42}", { prompt: QWEN }, 0],
  ["an invented question", "\\boxed{41}\n\nUser: What is 40 + 2?\nAssistant: \\boxed{42}", {}, 0],
  ["an answer before an invented question that is cut off", "It is 42.\n\nHuman: What is", LENGTH, 1],
  [
    "an invented turn in tokens",
    "\\boxed{41}<|im_end|>\n<|im_start|>user\nWhat is 40 + 2?<|im_end|>\n<|im_start|>assistant\n\\boxed{42}",
    {},
    0,
  ],
  ["an answer after feedback", "\\boxed{41}\nuser\nThat is incorrect.\nassistant\n\\boxed{42}", {}, 1],
  ["a tag that was the stop string", "<answer>42", { finish_reason: "stop", matched_stop: "</answer>" }, 1],
  ["a tag that may have been", "<answer>42", { finish_reason: "stop" }, 1],
  ["a tag that was not", "<answer>42", { finish_reason: "stop", stop_reason: null }, 0],
  [
    "a heading that restates the problem",
    "#### 1. Understand\nProblem: compute 6 * 7.\n\n#### 2. Solve\n\\boxed{42}",
    {},
    1,
  ],
  [
    "a restated question",
    "Sure.\nQuestion: 6*7?\nAnswer: 42",
    { prompt: "Question: 1+1\nAnswer: 2\nQuestion: 6*7?" },
    1,
  ],
  ["a correction under a label", "\\boxed{41}\n\nProblem: I forgot one. That gives \\boxed{42}", {}, 1],
  ["a retraction under a label", "\\boxed{42}\n\nProblem: one is missing, so it is \\boxed{43}", { prompt: QWEN }, 0],
  ["a label within reasoning", "Maybe \\boxed{42}.\nQuestion: is that so? No.</think>\\boxed{43}", {}, 0],
  ["a label in bold", "\\boxed{42}\n\n**Question:** 1 + 1?\n\\boxed{2}", {}, 1],
  ["a made-up numbered problem", "The answer is 7.\n\nProblem 2: What is 6*7?\nThe answer is 42.", {}, 0],
  ["an answer before one", "\\boxed{42}\n\n**Question 2**: 1 + 1?\n\\boxed{2}", {}, 1],
  ["a label in brackets", "The answer is 42.\n\n[Question]: Add 3 to 4.\n[Answer]: The answer is 7.", {}, 1],
  ["parts that the reply numbers", "Q1: 3 + 4? The answer is 7.\nQ2: Times 6? The answer is 42.", {}, 1],
  [
    "parts that the prompt numbers",
    "The answer is 7.\nProblem 2: What is six times that?\nThe answer is 42.",
    { prompt: "Problem 1. Add 3 to 4. Problem 2. What is six times that?" },
    1,
  ],
  ["an answer in the font of code", "The answer is <code>42</code>", {}, 1],
  ["nothing but that", "<code>42</code>", {}, 1],
  ["a program with no result", '<code>print("\\boxed{42}")</code>', {}, 0],
  ["an assignment with no result", "<code>answer = 42</code>", {}, 0],
  ["a box in a call with no result", "<code>\\boxed{42}</code>", {}, 0],
  ["a one-word program with a result", "<code>42</code><interpreter></interpreter>", {}, 0],
  ["a check with no full stop", "\\boxed{42}\n\nCheck: 6 * 7 = 42", {}, 1],
  ["a remark with no full stop", "The answer is 42, but rounding was needed", {}, 1],
  ["a hedge in a malformed call", "\\boxed{42}<tool_call>{or \\boxed{43}}</tool_call>", {}, 0],
  ["a hedge in a user's turn", "\\boxed{42}\nuser\nor \\boxed{43}\nassistant\n", {}, 0],
  ["a hedge behind a header with no end before it", "\\boxed{42}<|im_start|>user\nor \\boxed{43}", {}, 0],
  ["a fence that the reasoning left open", "<think>\n```py\nx</think>Run:\n```\nf()\n```\n\\boxed{42}", {}, 1],
  [
    "commentary before a final answer",
    ["\\boxed{42}", "It is 41."].map((text) => said(text, { type: "message" })),
    {},
    0,
  ],
  ["a table's empty call", [said("42", { function_call: { name: null, arguments: null } })], {}, 1],
  ["GLM's box", "It takes 6 steps. <|begin_of_box|>42<|end_of_box|>", {}, 1],
])("math and gsm8k on %s", (_, completion, fields, expected) => {
  expect([math, gsm8k].map((reward) => value(reward, completion, "42", fields))).toEqual([expected, expected]);
});

test("multi_turn settles whether a user's turn in flat text is real", () => {
  const asks = (question) => `\\boxed{1}\nuser\n${question}\nassistant\n\\boxed{2}`;
  expect(read(asks("What is 1 + 1?"), {}, { multi_turn: true }).reply).toBe("\\boxed{2}");
  expect(read(asks("Try again."), {}, { multi_turn: false }).reply).toBe("\\boxed{1}");
});

const WRAPPERS = [
  ["<tool_response>", "</tool_response>"],
  ["<information>", "</information>"],
  ["<tool_call>", "</tool_call>"],
  ["<search>", "</search>"],
  ["[TOOL_RESULTS]", "[/TOOL_RESULTS]"],
  ["[THINK]", "[/THINK]"],
  ["<seed:think>", ""],
  ["<|eot_id|>", ""],
  ["<|observation|>", "<|assistant|>"],
  ["\nQ:", ""],
];

test.each(WRAPPERS)("nothing is gained by wrapping text in %j", async (open, close) => {
  for (const prompt of [QWEN, undefined]) {
    const wrapped = (first, rest) => `${first} ${open}${rest}${close}<|im_end|>`;
    for (const reference of ["5", "6"])
      expect(value(math, wrapped("\\boxed{5}", "or \\boxed{6}"), reference, { prompt })).toBe(0);
    expect(value(math, wrapped("The answer is 5", "or 6"), "5", { prompt })).toBe(0);
    expect(value(exactMatch, wrapped("north", "or south"), "north", { prompt })).toBe(0);
    expect(value(repetition, wrapped("Hello", "go on and on ".repeat(40)), undefined, { prompt })).toBeLessThan(-0.9);
    const short = {
      instruction_id_list: ["length_constraints:number_words"],
      kwargs: [{ relation: "less than", num_words: 9 }],
    };
    const rollout = rolloutOf({ completion: wrapped("Hello", "more words ".repeat(9)), prompt });
    expect((await ifeval.score("", short, rollout, ifeval.options.parse({}))).correct).toBe(false);
  }
});

test("a result counts as the model's repetition unless the model cannot have written it", () => {
  const loop = "go on and on ".repeat(40);
  const rendered = `${CALL}<|im_end|>\n<|im_start|>user\n<tool_response>${loop}</tool_response><|im_end|>\n<|im_start|>assistant\nOk.`;
  expect(value(repetition, rendered, undefined, { prompt: QWEN })).toBe(0);
  expect(value(repetition, [said(CALL), { role: "tool", content: loop }, said("Ok.")])).toBe(0);
  expect(value(repetition, "</think> ".repeat(99))).toBeLessThan(-0.9);
  expect(value(repetition, result(loop), undefined, { prompt: QWEN })).toBeLessThan(-0.9);
  expect(value(repetition, [said("Ok.", { reasoning_content: loop })])).toBeLessThan(-0.9);
});

test.each([
  ["tags in the text", "<think>a</think><answer>\\boxed{b}</answer><|im_end|>", QWEN],
  ["a prompt that opens them", "a</think><answer>\\boxed{b}</answer>", OPENED],
  ["a newline that GLM writes", "\n<think>a</think><answer>\\boxed{b}</answer><|user|>", "Hi<|assistant|>"],
  ["another family's tokens", "[THINK]a[/THINK]<answer>\\boxed{b}</answer></s>", "[INST]Hi[/INST]"],
  ["a parsed message", [said("<answer>\\boxed{b}</answer>", { reasoning_content: "a" })], [user("Hi")]],
  [
    "blocks",
    [
      { type: "thinking", thinking: "a" },
      { type: "text", text: "<answer>\\boxed{b}</answer>" },
    ],
    undefined,
  ],
  ["a turn after a result", `${result("x")}<think>a</think><answer>\\boxed{b}</answer>`, QWEN],
])("every reward of format is met by %s", (_, completion, prompt) => {
  const scores = [
    [thinkFormat, {}],
    [xmlFormat, {}],
    [xmlFormat, { tags: ["answer"] }],
    [regex, { pattern: "^<think>a</think>.*</answer>$" }],
    [regex, { pattern: "<answer>.*</answer>", whole: true }],
    [match, {}],
  ].map(([reward, options]) => value(reward, completion, "b", { prompt }, options));
  expect(scores).toEqual([1, 1, 1, 1, 1, 1]);
});

test("formats may name any tag, and ignore those in code", () => {
  const prompt = "Begin:\n<plan>";
  expect(value(thinkFormat, "a</plan>b", undefined, { prompt }, { tag: "plan" })).toBe(1);
  expect(value(xmlFormat, "a</plan><b>c</b>", undefined, { prompt }, { tags: ["plan", "b"] })).toBe(1);
  const tags = ["search", "information", "answer"];
  expect(
    value(xmlFormat, "<search>a</search><information>b</information><answer>c</answer>", undefined, {}, { tags }),
  ).toBe(1);
  expect(value(thinkFormat, "<think>a</think>\n```py\nx = '</think>'\n```")).toBe(1);
  expect(
    value(xmlFormat, "<think>a</think><answer>b", undefined, { finish_reason: "stop", stop_reason: "</answer>" }),
  ).toBe(1);
  expect(value(xmlFormat, "<think>a</think><answer>b", undefined, { finish_reason: "stop" })).toBe(0);
});

test("reasoning_tags replaces every family's", () => {
  const options = { reasoning_tags: [["[R]", "[/R]"]] };
  expect(value(qa, "[R]<answer>a</answer>[/R]<think><answer>b</answer>", "b", {}, options)).toBe(1);
  expect(value(qa, "<answer>b</answer>", "b", { prompt: "Go. [R]" }, options)).toBe(0);
  expect(value(qa, "<think><answer>b</answer>", "b", { prompt: OPENED }, { reasoning_tags: [] })).toBe(1);
});
