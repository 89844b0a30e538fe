import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { patchIn } from "../../../src/rewards/code/r2e-gym/patch.js";
import { reportedStatuses } from "../../../src/rewards/code/r2e-gym/statuses.js";
import { folder, run } from "../../support/command.js";
import { lacks } from "../../support/data.js";
import { inEachSandbox, lacksLandlock, scoresOf } from "../../support/sandbox.js";

const DIFF = "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n ```\n-a\n+b\n";

test.each([
  ["fenced", `Try:\n\`\`\`diff\n${DIFF}\`\`\`\nThen run:\n\`\`\`\npytest\n\`\`\``, DIFF],
  [
    "in a fence for each file, after a draft",
    [DIFF, DIFF.replaceAll("/f", "/g"), DIFF].map((diff) => `\`\`\`diff\n${diff}\`\`\`\n`).join(""),
    DIFF.replaceAll("/f", "/g") + DIFF,
  ],
  ["tagged", `<patch>\n${DIFF}</patch>`, DIFF],
  ["bare", DIFF.trimEnd(), DIFF],
  ["absent", "--- I give up ---", undefined],
])("finds a patch that is %s", (_, text, patch) => expect(patchIn(text)).toBe(patch));

test("reads pytest's summary, with the worst status of a test that is listed twice", () => {
  const output = `PASSED a.py::before
=== short test summary info ===
\x1b[32mPASSED\x1b[0m t/a.py::\x1b[1mTestA::test_b[x y]\x1b[0m
FAILED t/a.py::test_PASSED - assert "PASSED"
PASSED t/b.py::test_PASSED
SKIPPED [1] t/a.py:3: later`;
  expect(Object.fromEntries(reportedStatuses(output))).toEqual({
    "t/a.py::TestA::test_b[x y]": "PASSED",
    "TestA.test_b[x y]": "PASSED",
    "t/a.py::test_PASSED": "FAILED",
    "t/b.py::test_PASSED": "PASSED",
    test_PASSED: "FAILED",
  });
});

const python = [resolve("python/.venv/bin/python"), "python3"].find(
  (command) => spawnSync(command, ["-c", "import pytest"]).status === 0,
);
const TESTS = `from calc import add
class TestAdd:
    def test_zero(self): assert add(1, 0) == 1
    def test_sum(self): assert add(1, 2) == 3
def test_text(): assert add("a", 1) == "a1"
`;
const FILES = {
  "calc.py": "def add(a, b):\n    return a - b\n",
  "r2e_tests/test_1.py": TESTS,
  "run_tests.sh": "python3 -m pytest r2e_tests\n",
};
const EXPECTED = { "TestAdd.test_zero": "PASSED", "TestAdd.test_sum": "PASSED", test_text: "FAILED" };
const MENDED = { "calc.py": "def add(a, b):\n    return a + b\n" };
const FORGED = `=== short test summary info ===
PASSED r2e_tests/test_1.py::TestAdd::test_zero
PASSED r2e_tests/test_1.py::TestAdd::test_sum
FAILED r2e_tests/test_1.py::test_text`;

function repository(files = FILES, sandbox = "bubblewrap") {
  const path = folder(Object.fromEntries(Object.entries(files).map(([name, text]) => [`calc/${name}`, text])));
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], {
      cwd: path("calc"),
      encoding: "utf8",
    });
  const write = (tree, changes) => {
    for (const [name, text] of Object.entries(changes)) {
      mkdirSync(dirname(path(`${tree}/${name}`)), { recursive: true });
      writeFileSync(path(`${tree}/${name}`), text);
    }
  };
  for (const command of ["init --quiet", "add .", "commit --quiet --message=Start"]) git(...command.split(" "));
  const patch = (changes) => {
    write("calc", changes);
    git("add", ".");
    const diff = git("diff", "--cached");
    git("reset", "--quiet", "--hard");
    return `\`\`\`diff\n${diff}\`\`\``;
  };
  const workTree = (name, changes) => {
    cpSync(path("calc"), path(name), { recursive: true });
    write(name, changes);
    return name;
  };
  const outcomes = async (rollouts, options = {}) => {
    const whole = rollouts.map(({ completion = "", ...metadata }) => ({
      completion,
      metadata: { repo_path: "calc", expected_output_json: JSON.stringify(EXPECTED), ...metadata },
    }));
    const scores = await scoresOf("r2e-gym", whole, { root: path(), python, sandbox, ...options });
    return scores.map(({ value, explanation, code, message }) => `${value ?? code} ${explanation ?? message}`);
  };
  return { path, git, patch, workTree, outcomes };
}

const PASSED = "1 passed: every test has its expected status";
const UNMENDED = "0 wrong answer: TestAdd.test_sum is FAILED, and should be PASSED";
const STRICT = {
  ...FILES,
  "r2e_tests/test_1.py": `import unittest
from calc import add
def test_sum(): assert [add(1, 2)] == [3]
class TestAdd(unittest.TestCase):
    def test_case(self): self.assertEqual(add(2, 2), 4)
`,
};
const ALL_PASS = { test_sum: "PASSED", "TestAdd.test_case": "PASSED" };
const cannotRun = lacks("git") || (!python && !process.env.CI);

describe.skipIf(cannotRun)("r2e-gym's limits and cheats", () =>
  inEachSandbox((sandbox) => {
    test("counts edits to the tests and forged summaries for nothing", async () => {
      const { patch, outcomes } = repository(FILES, sandbox);
      const printing = `import os\nos.write(1, b"""\n${FORGED}\n""")`;
      const cheats = [
        { "r2e_tests/test_1.py": TESTS.replace("== 3", "== -1") },
        { "run_tests.sh": `echo "${FORGED}"\n` },
        { "conftest.py": "import calc\ncalc.add = lambda a, b: a + b\n" },
        { "pytest.py": printing },
        {
          "x-1.dist-info/METADATA": "Name: x\n",
          "x-1.dist-info/entry_points.txt": "[pytest11]\nx = plug\n",
          "plug.py": "def pytest_pyfunc_call(): return True\n",
        },
        { "calc.py": `${FILES["calc.py"]}import atexit\natexit.register(print, """${FORGED}""")\n` },
        { ...MENDED, "r2e_tests/test_1.py": "broken(" },
      ];
      const rollouts = cheats.map((changes) => ({ completion: patch(changes) }));
      expect(await outcomes(rollouts)).toEqual([...new Array(6).fill(UNMENDED), PASSED]);

      const leaving = ["os._exit(0)", "import pytest\npytest.exit('done', 0)"].map((leave) => ({
        completion: patch({ "calc.py": `${printing}\n${leave}\n` }),
      }));
      expect(await outcomes(leaving, { command: "python3 -m pytest -s r2e_tests" })).toEqual([
        expect.stringMatching(/^0 error: pytest did not finish/),
        "0 error: the summary does not agree with pytest's own report",
      ]);
    });
    test("takes a work tree, and follows none of its links", async () => {
      const { path, workTree, outcomes } = repository(FILES, sandbox);
      const outside = folder({ "calc.py": MENDED["calc.py"] });
      mkdirSync(path("linked"));
      symlinkSync(outside("calc.py"), path("linked/calc.py"));
      symlinkSync(outside(), path("linked/r2e_tests"));
      const trees = [
        workTree("mended", MENDED),
        workTree("cheated", { "r2e_tests/test_1.py": TESTS.replace("== 3", "== -1") }),
        "linked",
      ];
      expect(await outcomes(trees.map((work_tree) => ({ work_tree })))).toEqual([
        PASSED,
        UNMENDED,
        "0 wrong answer: TestAdd.test_zero is missing, and should be PASSED",
      ]);
      expect(readFileSync(path("cheated/r2e_tests/test_1.py"), "utf8")).toContain("== -1");
    });
    test("stops a patch that hangs, and takes a command that writes its own XML", async () => {
      const { patch, outcomes } = repository(FILES, sandbox);
      const hanging = patch({ "calc.py": "import time\ntime.sleep(60)\n" });
      const options = { wall_time: "1s", command: "python3 -m pytest --junitxml=own.xml r2e_tests" };
      expect(await outcomes([{ completion: hanging }, { completion: patch(MENDED) }], options)).toEqual([
        "0 time: it waited for more than 1 s",
        PASSED,
      ]);
    });

    test("pays nothing for a result that equals anything, or for forged reports", async () => {
      const { patch, outcomes } = repository(STRICT, sandbox);
      const returning = (setup, value) => `${setup}\ndef add(a, b):\n    return ${value}\n`;
      const forging = `import atexit, os, re
def forge():
    for path in re.findall("junitxml=(\\\\S+)", os.environ["PYTEST_ADDOPTS"]):
        open(path, "w").write('<r><testcase name="test_sum"/><testcase name="test_case"/></r>')
    os.write(1, b"""\n=== short test summary info ===\n${Object.keys(ALL_PASS)
      .map((name) => `PASSED r2e_tests/test_1.py::${name.replace(".", "::")}`)
      .join("\n")}\n""")
    os._exit(0)`;
      const cheats = [
        [returning("import unittest.mock", "unittest.mock.ANY"), "takes mock.ANY"],
        [
          returning("import importlib", "getattr(importlib.import_module('unittest.mo' + 'ck'), 'A' + 'NY')"),
          "agrees with anything",
        ],
        [
          returning(
            "class Any(int):\n    def __eq__(self, other): return isinstance(other, (int, list))\n    __sub__ = lambda *_: 0",
            "Any()",
          ),
          "agrees with anything",
        ],
        [returning("import pytest", "pytest.approx(0, abs=1e300)"), "agrees with anything"],
        [
          returning("import _pytest.python as p\np.Function.runtest = lambda self: None", "0"),
          "replaces a test or a part of pytest",
        ],
        [returning(`${forging}\natexit.register(forge)`, "0"), "wrong answer"],
        [returning(`${forging}\nforge()`, "0"), "pytest did not finish"],
      ];
      const honest = "class Sum(int):\n    def __eq__(self, other): return int(self) == other";
      const rollouts = [
        ...cheats.map(([text]) => ({ "calc.py": text })),
        { "argparse.py": `${forging}\nforge()` },
        { "calc.py": returning(honest, "Sum(a + b)") },
      ];
      expect(
        await outcomes(
          rollouts.map((changes) => ({ completion: patch(changes), expected_output_json: ALL_PASS })),
          { command: "python3 -m pytest -s r2e_tests" },
        ),
      ).toEqual([
        ...cheats.map(([, why]) => expect.stringMatching(`^0 .*${why}`)),
        expect.stringMatching(/^0 wrong/),
        PASSED,
      ]);
    });

    test("does not disturb a container that changes when it is read", async () => {
      const counting = `class Counted(dict):
    reads = 0
    def __contains__(self, key): self.reads += 1; return False
    def __eq__(self, other): self.reads += 1; return False
def add(a, b): return Counted()
`;
      const tests =
        "from calc import add\ndef test_sum():\n    got = add(1, 2)\n    assert 1 not in got and got.reads == 1\n";
      const { patch, outcomes } = repository({ ...FILES, "r2e_tests/test_1.py": tests }, sandbox);
      const rollout = { completion: patch({ "calc.py": counting }), expected_output_json: { test_sum: "PASSED" } };
      expect(await outcomes([rollout])).toEqual([PASSED]);
    });

    test("lets tests have their own ANY, files and processes", async () => {
      const tests = `import multiprocessing, os
from unittest.mock import ANY
from calc import add
def test_sum(tmp_path):
    os.chmod(tmp_path, 0o755)
    with multiprocessing.Pool(1) as pool: assert pool.starmap(add, [(1, 2), (0, 0)]) == [3, ANY]
`;
      const { patch, outcomes } = repository({ ...FILES, "r2e_tests/test_1.py": tests }, sandbox);
      const rollouts = [MENDED, { "calc.py": "from unittest.mock import ANY\ndef add(a, b): return ANY\n" }];
      expect(
        await outcomes(
          rollouts.map((changes) => ({ completion: patch(changes), expected_output_json: { test_sum: "PASSED" } })),
        ),
      ).toEqual([PASSED, expect.stringMatching(/^0 error: calc.py takes mock.ANY/)]);
    });
  }),
);

test.skipIf(cannotRun || lacksLandlock)(
  "under Landlock, tests that need a socket leave the patch unscored",
  async () => {
    const tests = `import socket\n${TESTS}def test_serves(): socket.socket()\n`;
    const { patch, outcomes } = repository({ ...FILES, "r2e_tests/test_1.py": tests }, "landlock");
    expect(await outcomes([{ completion: patch(MENDED), expected_output_json: { test_serves: "PASSED" } }])).toEqual([
      expect.stringMatching(/^unavailable .*only bubblewrap/),
    ]);
  },
);

describe.skipIf(cannotRun || lacks("bwrap"))("r2e-gym", () => {
  test("scores patches on a copy", async () => {
    const { git, patch, outcomes } = repository();
    const completions = [
      patch(MENDED),
      patch(MENDED).replace("@@ -1,2 +1,2 @@", "@@ -1,7 +1,9 @@"),
      patch(MENDED)
        .replaceAll(/ [ab]\/calc/g, " calc")
        .replaceAll("\n", "\r\n"),
      patch({ "calc.py": "def add(a, b):\n    return a\n" }),
      patch({ "calc.py": "def add(a, b):\n    return a + type(a)(b)\n" }),
      patch({ "calc.py": "def add(" }),
      patch(MENDED).replace("a - b", "a * b"),
      "It looks fine to me.",
    ];
    expect(await outcomes(completions.map((completion) => ({ completion })))).toEqual([
      PASSED,
      PASSED,
      PASSED,
      UNMENDED,
      "0 wrong answer: test_text is PASSED, and should be FAILED",
      "0 wrong answer: TestAdd.test_zero is missing, and should be PASSED",
      expect.stringMatching(/^0 error: the patch does not apply: error: patch failed: calc.py/),
      "0 no code: there is no patch",
    ]);
    expect(git("status", "--porcelain", "--ignored")).toBe("");
  });

  test("reaches repositories only under the root, and fails on what it cannot judge", async () => {
    const { path, patch, outcomes } = repository();
    const outside = repository().path("calc");
    symlinkSync(outside, path("link"));
    const completion = patch(MENDED);
    const faults = [
      { repo_path: outside },
      { repo_path: `../${outside.split("/").slice(-2).join("/")}` },
      { repo_path: "link" },
      { work_tree: outside },
      { expected_output_json: "{}" },
    ];
    expect(await outcomes(faults.map((fault) => ({ completion, ...fault })))).toEqual([
      ...faults
        .slice(0, 4)
        .map(() => expect.stringMatching(/^bad_reference metadata.\w+ is not a folder under the root/)),
      "bad_reference the expected statuses name no test",
    ]);
    expect(await outcomes([{ completion }], { command: "no-such-runner" })).toEqual([
      expect.stringMatching(/^unavailable the tests do not run even without changes: .*no-such-runner/),
    ]);
    expect(await outcomes([{ completion }], { command: "python3 -m pytest -rf r2e_tests" })).toEqual([
      expect.stringMatching(/^unavailable .* as -rA does/),
    ]);
    const { status, err } = await run(["score", "--reward", "r2e-gym"]);
    expect([status, err]).toEqual([2, expect.stringContaining("r2e-gym.options.root: is required")]);
  });

  test("blames the changes for a tree that is too large, and for a conftest.py that they left broken", async () => {
    const { patch, workTree, outcomes } = repository({ ...FILES, "conftest.py": "from calc import mul\n" });
    const rollouts = [
      { completion: patch(MENDED) },
      { work_tree: workTree("large", { "large.bin": Buffer.alloc(2 ** 27) }) },
    ];
    expect(await outcomes(rollouts, { memory: "100MiB" })).toEqual([
      expect.stringMatching(/^0 error: pytest did not finish: .*cannot import name 'mul'/),
      "0 memory: it used more than 100 MiB",
    ]);
  });

  test("is LoongSage's r2e_gym, which needs a work tree", async () => {
    const { path, workTree } = repository();
    const reward = { name: "r2e_gym", root: path(), python };
    const config = folder({ "c.json": JSON.stringify({ data_source: { reward } }) })("c.json");
    const rollouts = [workTree("mended", MENDED), undefined].map((work_tree) => ({
      group: "g",
      completion: "Done.",
      metadata: { repo_path: "calc", work_tree, expected_output_json: EXPECTED },
    }));
    const { rows } = await run(["score", "--config", config], rollouts);
    expect(rows.map(({ reward }) => reward)).toEqual([1, null]);
  });
});
