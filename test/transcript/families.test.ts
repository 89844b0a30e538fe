import fc from "fast-check";
import { expect, test } from "vitest";
import { fill } from "../../src/judge/template.js";
import { FAMILIES } from "../../src/transcript/families.js";
import { isOrdinary, markersFor, mayBeMarked } from "../../src/transcript/markers.js";
import { readTranscript } from "../../src/transcript/read.js";
import { assertAlwaysRead } from "../fuzz/throws.js";
import { render, TEMPLATES } from "./render.js";

const PIECES = [
  "So",
  "\\boxed{7}",
  "a < b",
  "[1, 2]",
  '"it\'s"',
  "{x}",
  "再算",
  "<b>",
  "end.\n\nNext",
  "`<think>`",
  "🙂",
];
const FENCED = "see\n```python\nprint('<|im_end|>', '</think>' + x, '<tool_response>')\n```\nthere";
const words = (pieces) =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 5 }).map((all) => `Well ${all.join(" ")}`);
const text = words([...PIECES, FENCED]);
const value = fc.oneof(words(PIECES), fc.integer(), fc.boolean(), fc.array(fc.nat(), { maxLength: 2 }));
const call = fc.record(
  {
    name: fc.constantFrom("search", "get_weather", "math.add"),
    arguments: fc.dictionary(fc.constantFrom("query", "n", "max_items"), value, { noNullPrototype: true }),
  },
  { noNullPrototype: true },
);
const turn = (role, said, reasoning = "", tool_calls = []) => ({ role, reasoning, text: said, tool_calls });

/** Conversations that use only what the template can spell. */
function conversations({ think, calls, user, bare }) {
  const reasoning = think ? fc.oneof(fc.constant(""), text) : fc.constant("");
  const answer = fc.tuple(text, reasoning).map(([said, thought]) => turn("assistant", said, thought));
  const useOfTool = fc
    .tuple(
      bare ? fc.constant("") : fc.oneof(fc.constant(""), text),
      reasoning,
      fc.array(call, { minLength: 1, maxLength: bare ? 1 : 2 }),
      text,
    )
    .map(([said, thought, made, result]) => [turn("assistant", said, thought, made), turn("tool", result)]);
  const exchange = fc.tuple(answer, text).map(([first, said]) => [first, turn("user", `Try again. ${said}`)]);
  const steps = [...(calls ? [useOfTool] : []), ...(user ? [exchange] : [])];
  const earlier = steps.length > 0 ? fc.array(fc.oneof(...steps), { maxLength: 3 }) : fc.constant([]);
  return fc.tuple(earlier, answer).map(([before, last]) => [...before.flat(), last]);
}

test("every family of the table has a rendering", () => {
  expect(Object.keys(TEMPLATES)).toEqual(FAMILIES.map(({ name }) => name));
});

test.each(Object.entries(TEMPLATES))(
  "a conversation rendered for %s reads back, with its prompt or without",
  (_, templates) => {
    for (const template of templates) {
      fc.assert(
        fc.property(conversations(template), (turns) => {
          const completion = render(template, turns);
          for (const prompt of [`Hello${template.header}`, undefined]) {
            expect(readTranscript({ completion, prompt }).turns, completion).toEqual(turns);
          }
        }),
        { numRuns: 60 },
      );
    }
  },
);

const APIS = {
  OpenAI: ({ role, reasoning, text, tool_calls }) => [
    {
      role,
      content: text || null,
      reasoning_content: reasoning,
      tool_calls: tool_calls.map((made) => ({ function: { ...made, arguments: JSON.stringify(made.arguments) } })),
    },
  ],
  Anthropic: ({ role, reasoning, text, tool_calls }) => {
    if (role === "tool")
      return [{ role: "user", content: [{ type: "tool_result", content: [{ type: "text", text }] }] }];
    const uses = tool_calls.map((made) => ({ type: "tool_use", name: made.name, input: made.arguments }));
    return [
      {
        role,
        content: [...(reasoning ? [{ type: "thinking", thinking: reasoning }] : []), { type: "text", text }, ...uses],
      },
    ];
  },
  Responses: ({ role, reasoning, text, tool_calls }) => {
    if (role === "tool") return [{ type: "function_call_output", output: text }];
    return [
      ...(reasoning ? [{ type: "reasoning", summary: [{ type: "summary_text", text: reasoning }] }] : []),
      ...(text ? [{ type: "message", role, content: [{ type: "output_text", text }] }] : []),
      ...tool_calls.map((made) => ({
        type: "function_call",
        name: made.name,
        arguments: JSON.stringify(made.arguments),
      })),
    ];
  },
};

test.each(Object.entries(APIS))("a conversation in the form of %s reads back", (_, messagesOf) => {
  fc.assert(
    fc.property(conversations({ think: true, calls: true, user: true }), (turns) => {
      expect(readTranscript({ completion: turns.flatMap(messagesOf) }).turns).toEqual(turns);
    }),
  );
});

const tokens = markersFor().all.filter((marker) => !isOrdinary(marker));

test("no marker is missed by the quick test for plain text", () => {
  expect(tokens.filter(({ text }) => !mayBeMarked(`x${text}y`))).toEqual([]);
});

test("no family's marker reaches a judge whole", () => {
  expect(tokens.filter(({ text }) => fill("{completion}", { completion: `x${text}y` }).includes(text))).toEqual([]);
});

test("no mixture of markers makes a completion unscorable", () => assertAlwaysRead(1500));
