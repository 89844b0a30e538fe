import { expect, test } from "vitest";
import { fencedBlocks } from "../../../src/rewards/code/fences.js";
import { LANGUAGES, programIn } from "../../../src/rewards/code/program.js";
import { fenced } from "../../support/sandbox.js";

const STREAMS = { cases: [] };
const calling = (more) => ({ prelude: [], setup: [], snippets: [], calls: null, entry_point: null, ...more });
const [ASSERTS, ENTRY] = [calling({ snippets: ["assert f(1) == len([2])"] }), calling({ entry_point: "f" })];
const F = "def f(n):\n    return g(n)\n";
const MAIN = "def main():\n    print(solve(input()))\n";

function chosen(blocks, tests, prompt = "") {
  const text = blocks.map((block) => (block.startsWith("```") ? block : fenced(block))).join("\nThen:\n");
  const [, { context, source }] = programIn(fencedBlocks(text, 3), Object.values(LANGUAGES), tests, prompt);
  return [...context, source].flatMap((part) => part.split("\n")).filter((line) => line.trim() !== "");
}

test.each([
  ["a demonstration", [F, "print(f(5))"], ASSERTS, F],
  [
    "one that defines its own tests",
    [F, "from solution import f\ndef test_f():\n    assert f(1)\nresult = f(2)"],
    ENTRY,
    F,
  ],
  ["a later version", ["def f(n): pass", F, "f(1)"], ASSERTS, F],
  [
    "a later version of a helper",
    [`def g(n): pass\n${F}`, "def g(n): return 1\nprint(f(1))"],
    ENTRY,
    `def g(n): return 1\n${F}`,
  ],
  [
    "a helper from before",
    ["import os, math as m\nx = input()\nK = 2\n@cache\ndef g(n): return m.pi * K", F],
    ENTRY,
    `import os, math as m\nK = 2\n@cache\ndef g(n): return m.pi * K\n${F}`,
  ],
  ["a definition in a string", [F, 'text = """\ndef f(n): pass\n"""'], ENTRY, F],
  [
    "a script, and a call of its function",
    ["def solve(x): pass\nprint(solve(input()))", "print(solve('1'))"],
    STREAMS,
    "def solve(x): pass\nprint(solve(input()))",
  ],
  [
    "a script, and a sample fed to it",
    [`${MAIN}main()`, "sys.stdin = io.StringIO('1')\nmain()"],
    STREAMS,
    `${MAIN}main()`,
  ],
  ["a script in two parts", [MAIN, "main()"], STREAMS, `${MAIN}main()`],
  [
    "a script, and a new main",
    [`${MAIN}main()`, "def main(): print(input())"],
    STREAMS,
    "def main(): print(input())\nmain()",
  ],
  ["a script without input", ["print(1)", "print(2)"], STREAMS, "print(2)"],
  ["C++, and Python that only tries it", ["```cpp\nint main() {}\n```", "print(1)"], STREAMS, "int main() {}"],
  [
    "C++ in a bare fence",
    ["```\n#include <a>\nint main() {}\n```", "```\n3\n```"],
    STREAMS,
    "#include <a>\nint main() {}",
  ],
])("finds the program in %s", (_, blocks, tests, program) => {
  expect(chosen(blocks, tests)).toEqual(program.trimEnd().split("\n"));
});

test.each([
  (stub) => stub,
  (stub) => `It's (nearly) done (:\n${stub}`,
  (stub) => `Don't change g.\n${fenced(stub)}\nGo.`,
])("the prompt supplies imports and helpers, but never the function that it asks for", (inPrompt) => {
  const prompt = inPrompt(
    'from typing import *\nimport os\n\ndef g(n):\n    """It\'s (here."""\n\ndef f(n):\n    return 1\n',
  );
  expect(new Set(chosen([F], ENTRY, prompt))).toEqual(
    new Set(["from typing import *", "def g(n):", '    """It\'s (here."""', ...F.trimEnd().split("\n")]),
  );
  for (const tests of [ENTRY, ASSERTS]) expect(chosen(["f(1)"], tests, prompt)).not.toContain("def f(n):");
});
