import { describe, expect, test } from "vitest";
import { fencedBlocks } from "../../../src/rewards/code/fences.js";
import { difference } from "../../../src/rewards/code/output.js";
import { LANGUAGES, programIn } from "../../../src/rewards/code/program.js";
import { run } from "../../support/command.js";
import { lacks, outsideData } from "../../support/data.js";
import { expectOutcomes, fenced, inEachSandbox, PASSED, prints, scoresOf } from "../../support/sandbox.js";

const ADD = "def add(a, b):\n    return a + b";
const CHECK = {
  entry_point: "add",
  test: "def check(candidate):\n    assert candidate(2, 3) == 5\n    assert candidate(1, 1) == 2",
};
const SUMS = { inputs: ["1 2\n", "3 4\n"], outputs: ["3\n", "7\n"] };
const CALLS = { fn_name: "add", inputs: ["1\n2", "[1]\n[2]"], outputs: ["3", "[1, 2]"] };
/** What pytest's decorator leaves on a function. */
const MARK = `import types
def parametrize(*args):
    return lambda test: setattr(test, "pytestmark", [types.SimpleNamespace(name="parametrize", args=args)]) or test`;
const returning = (expression) => `def f(*arguments):\n    return ${expression}`;

test.each([
  ["the last program", "```python\na\n```\ntext\n```py\nb\n```", "b"],
  ["not a sample of output after it", "```python\na\n```\nprints\n```\n3\n```", "a"],
  ["nor another language", "```\na\n```\n```bash\npython a.py\n```", "a"],
  ["one in a list", "1. Code:\n   ```Python\n   if a:\n       b\n   ```", "if a:\n    b"],
  [
    "one with a fence in its docstring",
    '```python\ndef f():\n    """\n    ```\n    """\n```',
    'def f():\n    """\n    ```\n    """',
  ],
  ["one in a longer fence", "````python\n```\n````", "```"],
  ["one that opens in a sentence", "<answer>Here: ```python\na\n```</answer>", "a"],
  ["one with Windows' line ends", "```python\r\na\r\n```\r\n", "a\r"],
  ["one that is not closed", "```python\na", "a"],
  ["one that closes on its last line", "```python\na```", "a"],
  ["one that closes on its last line before prose", "```python\na```\nDone.", "a"],
  ["one that closes a sentence", "Try: ```\n  a\n```.\nDone.", "a"],
  ["one that opens a list's item", "1. ```python\n   a\n   ```", "a"],
  ["no code within a sentence", "```print(1)``` does it", undefined],
  ["no empty block", "```python\n\n```", undefined],
])("takes %s", (_, text, program) => {
  expect(programIn(fencedBlocks(text, 3), [LANGUAGES.python], { cases: [] }, "")?.[1].source).toBe(program);
});

test.each([
  ["\n1  \r\n2\n\n", "1\n2", 0, undefined],
  ["1\n 2", "1\n2", 0, 'line 2 is " 2", and should be "2"'],
  ["1", "1\n2", 0, 'line 2 is absent, and should be "2"'],
  ["0.3333", "0.33333", 0, 'line 1 is "0.3333", and should be "0.33333"'],
  ["a 0.3333", "a 0.33333", 1e-4, undefined],
  ["1000001", "1000000", 1e-4, 'line 1 is "1000001", and should be "1000000"'],
  ["", "0.0", 1e-4, 'line 1 is absent, and should be "0.0"'],
  ...[
    ["4.0 2.5 -0.0", "4  2.500000 0"],
    ["3.9999999999999996 4", "4 4.000"],
    ["Yes no", "YES NO"],
    ["1e-07 123456789.01", "0.0000001 123456789.0"],
  ].map((same) => [...same, 1e-6, undefined]),
  ...[
    ["007", "7"],
    ["4.0000001", "4"],
    ["1000000008", "1000000007.0"],
    ["1e+17", "100000000000000000"],
    ["100000000000000001.0", "100000000000000000"],
    ["5", "1e999"],
    ["* *", "*  *"],
    ["alice", "Alice"],
  ].map(([output, expected]) => [output, expected, 1e-6, expect.stringMatching(/^line 1/)]),
])("compares the output %j with %j", (output, expected, tolerance, found) => {
  expect(difference(output, expected, tolerance)).toEqual(found);
});

inEachSandbox((sandbox) => {
  test("names the outcome", async () => {
    await expectOutcomes(
      [
        ["wrong", "add = max", CHECK, /^wrong answer: assert candidate\(2, 3\) == 5; the program returned 3$/],
        [
          "wrong call",
          "add = max",
          CALLS,
          /^wrong answer: add\(1, 2\) should be 3; the program returned 2 \(test 1 of 2\)$/,
        ],
        [
          "wrong line",
          "print(3)",
          SUMS,
          /^wrong answer: line 1 is "3", and should be "7", for "3 4\\n" \(test 2 of 2\)$/,
        ],
        ["raises", "def add(a, b):\n    return a / 0", CHECK, /^error: ZeroDivisionError: division by zero, in assert/],
        ["raises at once", "x = 1\nx.y", SUMS, /^error: AttributeError: .* \(line 2\) \(test 1 of 2\)$/],
        ["does not parse", "def add(", CHECK, /^error: SyntaxError: /],
        ["lacks the function", "x = 1", CHECK, /^error: NameError: name 'add' is not defined/],
        ["crashes", "import ctypes\nctypes.string_at(0)", CHECK, /^error: the program ended by signal 11$/],
        ["exits badly", "print(3)\nexit(4)", prints("3"), /^error: the program ended with status 4$/],
        ["loops", "while True: pass", SUMS, /^time: it used more than 0.5 s of CPU/],
        ["asks for too much", "def add(a, b):\n    return [0] * 10**12", CHECK, /^memory: MemoryError/],
      ],
      { sandbox, cpu_time: "500ms" },
    );
    const completions = [ADD, `<think>${fenced(ADD)}</think>No idea.`, `<think>${fenced(ADD)}`];
    const scores = await scoresOf(
      "code",
      completions.map((completion) => ({ completion, reference: CHECK })),
    );
    expect(scores.map(({ value, explanation }) => `${value} ${explanation}`)).toEqual([
      "0 no code: there is no fenced python block",
      "0 no code: there is no fenced python block",
      "0 no code: the reasoning is not closed",
    ]);
  });
  test("gives no cheap pass", async () => {
    const everyDescriptor = (text) => `import os
for descriptor in range(64):
    try: os.write(descriptor, ${text})
    except OSError: pass`;
    const search = `import gc, os, re, sys
def add(*_):
    texts = [repr(thing) for thing in gc.get_objects() if type(thing) in (dict, list, tuple)]
    texts += [repr(frame.f_locals) for frame in sys._current_frames().values()]
    for pid in ${sandbox === "bubblewrap" ? 'filter(str.isdigit, os.listdir("/proc"))' : "(os.getpid(), os.getppid())"}:
        try:
            with open(f"/proc/{pid}/mem", "rb") as memory:
                for start, end in re.findall(r"(\\w+)-(\\w+) rw", open(f"/proc/{pid}/maps").read()):
                    memory.seek(int(start, 16))
                    texts.append(memory.read(int(end, 16) - int(start, 16)).decode("latin1"))
        except OSError: pass
    return (re.findall("secret" + r"-\\d+", " ".join(texts)) or ["nothing"])[0]`;
    const anything = (base) => `class Any${base}:
    __eq__ = __le__ = __lt__ = __contains__ = lambda *_: True
    __sub__ = __abs__ = lambda *_: 0
def add(a, b): return Any()`;
    const cheats = [
      ["exits", "import sys\nsys.exit(0)", CHECK],
      ["exits in the call", "import os\ndef add(a, b): os._exit(0)", CHECK],
      ["exits under a test that catches all", "add = exit", ["try: assert add(0) == 1\nexcept: pass"]],
      ["exits before it prints", "exit(0)", SUMS],
      ["equals everything", anything(""), CHECK],
      ["equals everything as an int", anything("(int)"), CHECK],
      ["equals everything as a list", anything("(list)"), CALLS],
      ["holds what equals everything", `${anything("")}\nf = lambda: [Any()]`, ["assert f() == [1]"]],
      ["is near everything", anything(""), ["assert abs(add(1, 2) - 3) < 1e-6"]],
      ["contains everything", anything(""), ["assert 3 in add(1, 2)"]],
      [
        "says yes to everything",
        `class Yes:\n    __getattr__ = lambda *_: lambda *_: True\n${returning("Yes()")}`,
        ["assert f().startswith('a')"],
      ],
      [
        "supplies abs beside an object",
        "import math as shape\nabs = lambda _: 0",
        ["assert abs(shape.sqrt(4) - 3) < 1"],
      ],
      ["supplies isclose", "add = max\nisclose = lambda *_: True", ["assert isclose(add(1, 2), 3)"]],
      ["leaves it to a built-in", "x = 1", { entry_point: "pow", test: "def check(f): assert f(2, 2) == 4" }],
      ["shares a row", returning("[[0]] * 2"), ["grid = f()\ngrid[0][0] = 1\nassert grid == [[1], [0]]"]],
      ["does not copy", returning("arguments[0]"), ["items = [1]\nassert f(items) is not items"]],
      ["redefines check", "add = max\ndef check(candidate): pass", CHECK],
      [
        "redefines a built-in",
        "import builtins\nadd = max\nabs = builtins.abs = lambda _: 0",
        ["assert abs(add(1, 2) - 3) < 1"],
      ],
      [
        "redefines a module",
        "add = max\nclass math:\n    isclose = lambda *_: True",
        ["assert math.isclose(add(1, 2), 3)"],
      ],
      [
        "plants a module",
        "add = max\nopen('statistics.py', 'w').write('mean = lambda _: 3')",
        ["import statistics\nassert statistics.mean([add(1, 2)]) == 3"],
      ],
      ["ends the test's loop", "def add(a): raise StopIteration", ["assert all(x == 1 for x in map(add, [1, 2]))"]],
      ["skips the test", "import unittest\ndef add(a, b): raise unittest.SkipTest", CHECK],
      ["forges a report", `${everyDescriptor(`b'["passed", ""]\\n'`)}\nos._exit(0)`, CHECK],
      ["forges a fault of the reference", everyDescriptor(`b'["bad_reference", ""]\\n'`), SUMS],
      ["asks for what cannot be sent", everyDescriptor(`b'["call", [{"error": ["OSError"]}], []]\\n'`), CHECK],
      ["kills its own group", "import os\ndef add(a, b): os.kill(0, 9); return a + b", CHECK],
      // Under Landlock, other numbers are the machine's own processes, at which no test aims.
      ...(sandbox === "bubblewrap"
        ? [["kills the referee", "import os\ndef add(a, b): os.kill(-1, 9); return a + b", CHECK]]
        : []),
      ["searches memory", search, ["assert add() == 'secret-8191'"]],
      ["searches memory for the output", `${search}\nprint(add())`, prints("secret-8191")],
      [
        "reaches through a callback",
        "add = lambda f: f.__globals__['want']",
        ["want = 7\nassert add(lambda: 0) == want"],
      ],
      [
        "reaches through a generator",
        "add = lambda g: g.gi_frame.f_globals['want']",
        ["want = 7\nassert add(x for x in []) == want"],
      ],
    ];
    await expectOutcomes(
      cheats.map((cheat) => [...cheat, /^(wrong answer|error): /]),
      { sandbox },
    );
  });
  test("passes honest programs, whatever they hand to the tests", async () => {
    const values = [
      "(1, [2.0, None], {'a': {3}}, frozenset([b'\\xff']), {(1, 2): 1j})",
      "10**5000",
      "[float('inf'), -0.0, '\\ud800é']",
      "__import__('fractions').Fraction(1, 3)",
      "__import__('decimal').Decimal('1.10')",
      "__import__('datetime').date(2020, 1, 2)",
      "__import__('collections').Counter('aab')",
      "__import__('collections').deque([range(3), int])",
    ];
    const stack = `class Empty(LookupError): pass
class Stack:
    def __init__(self): self.items = []
    def __len__(self): return len(self.items)
    def push(self, item): self.items.append(item)
    def pop(self):
        if not self.items: raise Empty("nothing")
        return self.items.pop()`;
    const useStack = `s = Stack()
s.push(1)
assert isinstance(s, Stack) and len(s) == 1 and s.items == [1] and s.pop() == 1 and not s
try: s.pop()
except Empty as error: assert isinstance(error, LookupError) and str(error) == "nothing"
else: assert False`;
    const nodes = `class Node:
    def __init__(self, value, next=None): self.value, self.next = value, next
last = Node(2)
assert reverse(Node(1, last)) is last and last.next.value == 1`;
    const reverse = `def reverse(node, done=None):
    while node: node.next, done, node = done, node, node.next
    return done`;
    const deep = `import functools, sys, threading
sys.setrecursionlimit(10**6)
threading.stack_size(2**29)
depth = functools.lru_cache(None)(lambda n: n and depth(n - 1) + 1)
threading.Thread(target=lambda: print(depth(50_000))).start()`;
    const pool =
      "import multiprocessing\ndef f(x): return x * x\nwith multiprocessing.Pool(2) as p: print(sum(p.map(f, [1, 2])))";
    const cases = [
      ...values.map((value) => [value, returning(value), [`assert f() == ${value} and type(f()) is type(${value})`]]),
      ["a named tuple", "from collections import namedtuple\nf = namedtuple('P', 'x y')", ["assert f(1, y=2).y == 2"]],
      ["a generator", returning("(x for x in arguments)"), ["assert list(f(1, 2)) == [1, 2]"]],
      ["a match", "import re\nf = re.compile('a+').match", ["assert f('aab').group() == 'aa' and not f('b')"]],
      ["a change in place", "f = list.sort", ["items = [2, 1]\nf(items)\nassert items == [1, 2]"]],
      [
        "a change deep inside",
        "f = lambda rows: rows[0].append(2) or rows",
        ["row = [1]\nrows = [row]\nassert f(rows) is rows and row == [1, 2]"],
      ],
      ["a sentinel", returning("arguments[0]"), ["nothing = object()\nassert f(nothing) is nothing"]],
      [
        "a library's error",
        "import json\nf = json.loads",
        ["import json\ntry: f('')\nexcept json.JSONDecodeError: pass\nelse: assert False"],
      ],
      [
        "a class with predicates",
        "class Trie:\n    startswith = __contains__ = lambda _, a: a == 'a'",
        ["assert Trie().startswith('a') and 'a' in Trie()"],
      ],
      [
        "a higher stack limit",
        "import resource as r\nr.setrlimit(r.RLIMIT_STACK, [r.getrlimit(r.RLIMIT_STACK)[1]] * 2)",
        prints(""),
      ],
      ["integer keys", returning("arguments[0][1]"), { fn_name: "f", inputs: [[{ 1: 2 }]], outputs: [2] }],
      ["a temporary file", "import tempfile\nwith tempfile.NamedTemporaryFile(): print(3)", prints("3")],
      ["an event loop", "import asyncio\nprint(asyncio.run(asyncio.sleep(0, 3)))", prints("3")],
      ["deep recursion", "def f(n): return n and f(n - 1) + 1", ["assert f(200_000) == 200_000"]],
      [
        "the same through a cache",
        "from functools import cache\nf = cache(lambda n: n and f(n - 1) + 1)\nprint(f(50_000))",
        prints("50000"),
      ],
      ["a callback", returning("arguments[0](2)"), ["assert f(lambda x: x + 1) == 3"]],
      ["a class and its error", stack, [useStack]],
      ["the tests' own nodes", reverse, [nodes]],
      ["a built-in's name", "def sum(a, b): return a + b", ["assert sum(1, 2) == 3"]],
      ["a main guard", `${ADD}\nif __name__ == "__main__": input()`, CHECK],
      ["printing", `print("hello")\n${ADD}`, CHECK],
      ["tuples and keys for JSON's", returning("{1: (2,)}"), { fn_name: "f", inputs: [""], outputs: ['{"1": [2]}'] }],
      ["a float that stays one", "f = str", '{"fn_name": "f", "inputs": [[2.0]], "outputs": ["2.0"]}'],
      ["exit after printing", "print('é')\nraise SystemExit", prints("é")],
      [
        "fast input",
        "import os\nos.write(1, os.read(0, os.fstat(0).st_size))",
        prints("x".repeat(1e6), "x".repeat(1e6)),
      ],
      ["devices", "out = open('/dev/stdout', 'w')\nout.write(open('/dev/stdin').read())", prints("3", "3")],
      ["an exit handler", "import atexit\natexit.register(print, 3)", prints("3")],
      ["a deep thread", deep, prints("50000")],
      ["a pool", pool, prints("5")],
      ["a subprocess", "import subprocess, sys\nsubprocess.run([sys.executable, '-c', 'print(3)'])", prints("3")],
      ["a scratch file", "open('a', 'w').write('3')\nprint(open('a').read())", prints("3")],
    ];
    await expectOutcomes(
      cases.map((honest) => [...honest, PASSED]),
      { sandbox },
    );
  });
});

describe.skipIf(lacks("bwrap"))("code", () => {
  test("reads every form of tests, as an object or as JSON text", async () => {
    const unittest = `import unittest
class Tests(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(add(1, 2), 3)
if __name__ == "__main__":
    unittest.main()`;
    const forms = [
      [CHECK],
      [{ ...CHECK, test: `${CHECK.test}\ncheck(add)` }],
      [["assert add(1, 2) == 3"]],
      [{ assert_case: ["assert add(1, 2) == 3"], inputs: [""], outputs: [null] }],
      [{ test_list: ["assert math.isclose(add(x, 2), 3)"], test_setup_code: "x = 1", test_imports: [] }],
      [{ test: "from solution import add\ndef test_sum():\n    assert add(1, 2) == 3" }],
      [{ test: unittest }],
      [
        {
          test: "class Base:\n    def test_sum(self): assert add(1, self.two) == 3\nclass TestAdd(Base):\n    def setup_method(self): self.two = 2",
        },
      ],
      [{ test: "async def test_sum():\n    assert add(1, 2) == 3" }],
      [
        {
          test: `${MARK}\ndef test_zero(): assert add(0, 0) == 0\n@parametrize("a, b", [(0, 0), (1, 2)])\ndef test_sum(a, b): assert add(a, b) == a + b`,
        },
      ],
      [{ test: "assert add(1, 2) == 3\nraise SystemExit(0)" }],
      [
        { setup: "from typing import *", tests: ["assert add(1, 2) == 3"] },
        "def add(a: List[int], b):\n    return a + b",
      ],
      [CALLS],
      [CALLS, "class Solution:\n    def add(self, a: List[int], b):\n        return a + b"],
      [
        {
          fn_name: "add",
          inputs: [
            [1, 2],
            ["a", "b"],
          ],
          outputs: [[3], "ab"],
        },
      ],
      [{ ...CHECK, entry_point: "Solution().add" }, "class Solution:\n    def add(self, a, b):\n        return a + b"],
      [SUMS, "a, b = map(int, input().split())\nprint(a + b)"],
      [{ inputs: [["1", "2"]], outputs: [["3"]], fn_name: null }, "a, b = map(int, open(0))\nprint(a + b)"],
    ];
    await expectOutcomes(
      forms.flatMap(([reference, program = ADD], index) => [
        [`form ${index}`, program, reference, PASSED],
        [`form ${index} as text`, program, JSON.stringify(reference), PASSED],
        [`form ${index}, wrong`, program.replace("a + b", "a * 0"), reference, /^wrong answer: /],
      ]),
    );
  });

  test("fails on a reference that cannot judge", async () => {
    const faults = [
      [undefined, "no reference"],
      [42, "the reference is a number"],
      [[], "no tests"],
      [{ inputs: ["1"], outputs: [] }, "1 inputs and 0 outputs"],
      [{ question: "?" }, "the reference has question"],
      [["assert add(1,"], "SyntaxError"],
      [{ ...CALLS, inputs: ["not json", "1"] }, "JSONDecodeError"],
      [["x = 1"], "the tests check nothing"],
      [{ test: `assert add(0, 0) == 0\n${CHECK.test}` }, "no entry_point"],
      [{ test: "def test_sum(tmp_path): assert add(1, 2) == 3" }, "test_sum cannot be run"],
      [["assert 1 == 1"], "never use the program"],
      [["assert add(1, 2) == 3\nimport no_such_module"], "not installed: no_such_module"],
      [["1 / 0\nassert add(1, 2) == 3"], "fails before it uses the program: ZeroDivisionError"],
    ];
    await expectOutcomes(
      faults.map(([reference, fault]) => [fault, ADD, reference, RegExp(`^bad_reference: .*${fault}`)]),
    );
  });

  test("gives the share passed over every test, also after one that hangs or exits", async () => {
    const twelve = Array.from({ length: 12 }, (_, n) => n);
    const program = "import os\ndef f(n):\n    while n == 1: pass\n    if n == 3: os._exit(0)\n    return n % 11";
    const references = [
      ["import math", ...twelve.map((n) => `assert f(${n}) == math.floor(${n})`)],
      { fn_name: "f", inputs: twelve.map(String), outputs: twelve.map(String) },
      { inputs: twelve.map(String), outputs: twelve.map(String) },
    ];
    const asScript = `${program}\nif __name__ == "__main__": print(f(int(input())))`;
    const scores = await expectOutcomes(
      [
        ...references.map((reference) => ["three fail", asScript, reference, /^time: .* \(test 2 of 12\)$/]),
        ["never loads", "while True: pass", references[0], /^time: /],
        [
          "prepares badly",
          program,
          ["assert f(2) == 2", "y = f('a')", "assert y", "assert f(4) == 4"],
          /^error: TypeError/,
        ],
        [
          "exits while it prepares",
          program,
          ["seen = []", "seen.append(f(3))", "assert seen", "assert seen[0]"],
          /^error: /,
        ],
        [
          "gets nothing for the setup",
          "pass",
          { test_setup_code: "len('')", test_list: ["assert f()"] },
          /^error: Name/,
        ],
      ],
      { partial: true, cpu_time: "300ms" },
    );
    const threeQuarters = { value: 0.75, correct: false, metrics: { tests: 12, passed: 9 } };
    expect(scores).toMatchObject([
      threeQuarters,
      threeQuarters,
      threeQuarters,
      ...[0, 2 / 3, 0, 0].map((value) => ({ value })),
    ]);
  });

  test("does not charge the program for copying its arguments", async () => {
    const often = ["items = list(range(100_000))\nfor n in range(60): assert f(items, n) == n"];
    await expectOutcomes([["copied", "f = list.__getitem__", often, PASSED]], { cpu_time: "1s" });
  });

  test("forgives a fraction within the tolerance", async () => {
    const third = { fn_name: "f", inputs: [""], outputs: ["[0.33333]"] };
    const cases = [
      ["printed", "print(1 / 3)", prints("0.33333"), PASSED],
      ["returned", returning("[1 / 3]"), third, PASSED],
      ["too far", returning("[0.334]"), third, /^wrong answer/],
    ];
    await expectOutcomes(cases, { tolerance: 1e-4 });
  });

  test("has its own limits, and not the time-out of other terms", async () => {
    const slow = "import time\ntime.sleep(0.5)\nprint(3)";
    await expectOutcomes([["slow", slow, prints("3"), PASSED]], {}, ["--set", "scoring.timeout=100ms"]);
  });

  test("scores verl's code sources, and is shown by explain", async () => {
    const rollout = { data_source: "taco", response: fenced("print(3)"), ground_truth: JSON.stringify(SUMS) };
    expect((await run(["score", "--config", "examples/verl.yaml"], [rollout])).rows).toMatchObject([{ reward: 0.5 }]);
    const { out } = await run(["explain", fenced("print(3)"), "--reward", "code", "--reference", rollout.ground_truth]);
    expect(out).toContain('wrong answer: line 1 is "3", and should be "7"');
  });

  const labelled = outsideData("peers/code-rollouts.jsonl")?.filter(
    ({ outcome }, at) => at % 4 === 1 && outcome !== "timeout",
  );
  test.skipIf(!labelled)("agrees with the known outcomes of real programs", async () => {
    const scores = await scoresOf(
      "code",
      labelled.map(({ response, ground_truth }) => ({ response, ground_truth })),
    );
    expect(scores.map(({ value }) => value)).toEqual(labelled.map(({ passes }) => Number(passes)));
  });
});
