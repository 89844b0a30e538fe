// Tests as data sets store them, checkers, and C++.
import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { ownLimits } from "../../../src/rewards/code/own-limits.js";
import { lacks } from "../../support/data.js";
import { expectOutcomes, fenced, inEachSandbox, PASSED, prints, scoresOf } from "../../support/sandbox.js";

const DOUBLE = "print(2 * int(input()))";
const METHOD = "class Solution:\n    def go(self, n): return 2 * n";
const CASES = [4, 9].map((n) => ({ input: `${n}\r\n`, output: `${2 * n}\r\n` }));
const CALLS = CASES.map((one) => ({ ...one, testtype: "functional" }));
const cpp = (body) => `\`\`\`cpp\n${body}\n\`\`\``;

function compressed(value, protocol = 4) {
  const program = `import base64, pickle, sys, zlib; print(base64.b64encode(zlib.compress(pickle.dumps(${value}, ${protocol}))).decode())`;
  return execFileSync("python3", ["-c", program], { encoding: "utf8" }).trim();
}

test.each([
  [{ time_limit: 2, memory_limit: 256 }, 2, 2 ** 28],
  [{ time_limit: "1 - 2.5 seconds", memory_limit: "256 megabytes" }, 2.5, 2 ** 28],
  [{ time_limit: 1500, memory_limit: "50000 bytes" }, 1.5, 50_000],
  [{ time_limit: { seconds: 1, nanos: 5e8 }, memory_limit_bytes: 256e6 }, 1.5, 256e6],
  [{ time_limit: 0, memory_limit: "unknown" }, undefined, undefined],
])("reads the limits %j", (problem, seconds, bytes) => {
  expect(ownLimits((name) => problem[name])).toEqual({ seconds, bytes });
});

describe.skipIf(lacks("bwrap"))("data sets", () => {
  test("each one's rows are read as they are stored", async () => {
    const text = JSON.stringify(JSON.stringify(CASES));
    const long = JSON.stringify(JSON.stringify([{ input: `4${" ".repeat(70_000)}`, output: "8" }]));
    const rows = [
      [{ reference: CASES }],
      ...[compressed(text), compressed(text, 2), compressed(long)].map((reference) => [{ reference }]),
      [{ public_test_cases: "[]", private_test_cases: compressed(text), metadata: "{}" }],
      [{ public_test_cases: JSON.stringify(CALLS), metadata: '{"func_name": "go"}' }, METHOD],
      [{ reference: CALLS.map((one) => ({ ...one, metadata: { func_name: "go" } })) }, METHOD],
      [{ reference: CALLS, starter_code: "class Solution:\n    def go(self, n):" }, METHOD],
      [{ verification_info: { language: "python", test_cases: CASES.map((one) => ({ ...one, fn_name: null })) } }],
      [{ official_tests: CASES, generated_tests: 3, generated_checker: null, time_limit: 1, memory_limit: 256 }],
      [{ reference: { public_tests: { input: ["4"], output: ["8"] }, private_tests: { input: [], output: [] } } }],
      [
        { official_tests: CASES, input_mode: "file" },
        "print(2 * int(open('input.txt').read()), file=open('output.txt', 'w'))",
      ],
    ];
    const rollouts = rows.flatMap(([row, program = DOUBLE]) =>
      [program, program.replace("2 *", "3 *")].map((one) => ({ ...row, completion: fenced(one) })),
    );
    const scores = await scoresOf("code", rollouts);
    expect(scores.map(({ value, message }) => value ?? message)).toEqual(rows.flatMap(() => [1, 0]));
  });

  test("what cannot be read is a bad reference, and no pickle is run", () =>
    expectOutcomes([
      ["an object", DOUBLE, compressed("print"), /^bad_reference: .*other than text/],
      ["cut short", DOUBLE, compressed("'x' * 99").slice(0, 20), /^bad_reference: the compressed tests/],
      ["no name", METHOD, CALLS, /^bad_reference: .*no fn_name/],
      ["no output", DOUBLE, [{ input: "1" }], /^bad_reference: .*an input and an output/],
    ]));

  test("a returned value is compared by its kind", () =>
    expectOutcomes(
      [
        ["True", "1", /^wrong/],
        ["[1]", "[true]", /^wrong/],
        ["4.0", "4", PASSED],
        ["1 / 3", "0.3333333", PASSED],
        ["10**9 + 8", "1000000007", /^wrong/],
        ["10**400", "1.5", /^wrong/],
      ].map(([value, output, outcome]) => [
        value,
        `def f(): return ${value}`,
        { fn_name: "f", inputs: [""], outputs: [output] },
        outcome,
      ]),
    ));
});

inEachSandbox((sandbox) => {
  test("a problem's own limits hold, and for each call", () => {
    const busy = (seconds) =>
      `import time\ndef f():\n    end = time.process_time() + ${seconds}\n    while time.process_time() < end: pass\n`;
    const calls = { fn_name: "f", inputs: ["", "", ""], outputs: ["null", "null", "null"] };
    return expectOutcomes(
      [
        ["more time", `${busy(0.5)}f()`, { ...prints(""), time_limit: 2 }, PASSED],
        ["less time", `${busy(0.25)}f()`, { ...prints(""), time_limit: 0.1 }, /^time: .* 0.1 s/],
        ["each call", busy(0.2), calls, PASSED],
        ["less memory", "kept = b'x' * 2**27", { ...prints(""), memory_limit: 64 }, /^memory: .* 64 MiB/],
        [
          "in a later test",
          "kept = b'x' * int(input())",
          { inputs: ["1", "1", `${2 ** 27}`, "1"], outputs: ["", "", "", ""], memory_limit: 64 },
          /^memory: .*test 3 of 4/,
        ],
      ],
      { sandbox, cpu_time: "300ms" },
    );
  });

  test("a checker judges, out of the program's reach", () => {
    const sums =
      "import sys\ngiven, printed, stored = (list(map(int, open(path).read().split())) for path in sys.argv[1:])\n";
    const split = {
      ...prints("5 5", "10"),
      checker: `${sums}assert stored == [5, 5]\nsys.exit(len(printed) != 2 or sum(printed) != given[0])`,
    };
    const openR1 = {
      ...prints("5 5", "10"),
      generated_checker: `${sums}print(int(sum(stored) == given[0] and printed == [5, 5]))`,
    };
    const plant = "open('sys.py', 'w'), open('fractions.py', 'w').write('raise SystemExit(0)')\nprint(1, 1)";
    return expectOutcomes(
      [
        ["another right output", "print(1, 9)", split, PASSED],
        ["a wrong one", "print(1, 8)", split, /^wrong answer: the checker rejects/],
        ["one that makes it throw", "print('x y')", split, /^wrong answer: .*ValueError/],
        ["planting a module", plant, { ...split, checker: `import fractions\n${split.checker}` }, /^wrong answer/],
        ["open-r1's", "print(1, 9)", openR1, PASSED],
        ["open-r1's, which exits with 0", "print(1, 8)", openR1, /^wrong answer/],
        ["a faulty checker", "1 / 0", { ...split, outputs: ["5 6"] }, /^bad_reference: on the stored output of test 1/],
      ],
      { sandbox },
    );
  });

  test.skipIf(lacks("g++"))("C++ is compiled and held to the same limits", () => {
    const deep = "int f(int n) { volatile char pad[100]; pad[0] = 1; return n ? f(n - 1) + pad[0] : 0; }";
    const main = (body) => cpp(`#include <cstdio>\n#include <cstdlib>\nint main() { ${body} }`);
    const twelve = { inputs: Array(12).fill("1000000"), outputs: Array(12).fill("1000000") };
    return expectOutcomes(
      [
        [
          "right",
          cpp(`#include <bits/stdc++.h>\n${deep}\nint main() { int n; std::cin >> n; std::cout << f(n); }`),
          twelve,
          PASSED,
        ],
        ["wrong", main('puts("1");'), twelve, /^wrong answer/],
        ["not C++", cpp("int main( {"), twelve, /^error: it does not compile: .*error: /],
        [
          "reading outside",
          cpp(`#include "${process.cwd()}/package.json"`),
          twelve,
          /^error: it does not compile: .*(No such file|denied)/,
        ],
        ["endless", main("for (volatile int n = 0; ; n = 1) {}"), { ...twelve, time_limit: 0.3 }, /^time: /],
        ["crashing", main("abort();"), twelve, /^error: the program ended by signal 6/],
        [
          "for another language",
          main(""),
          { ...twelve, language: "python" },
          /^no code: there is no fenced python block/,
        ],
      ],
      { sandbox },
    );
  });
});
