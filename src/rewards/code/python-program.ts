// Finds the solution among a reply's blocks of Python, from their text alone: trying each would pay for guesses.

import { FENCE_SLACK, fencedBlocks } from "./fences.js";
import type { Program } from "./language.js";
import type { Statement } from "./python-statements.js";
import { namesIn, statementsIn } from "./python-statements.js";
import type { CallingTests, Tests } from "./tests.js";

const READS_INPUT = /\b(?:input|raw_input)\s*\(|\b(?:stdin|fileinput)\b|\b(?:open|read)\(\s*0\b/;
/** A demonstration feeds a program by taking the place of its input. */
const FEEDS_INPUT = /\bstdin\s*=\s*(?:io\.)?StringIO|\bpatch\(|\bsubprocess\b/;
/** Earlier blocks than these are drafts, however many a reply has. */
const MOST_BLOCKS = 32;

export function pythonProgramIn(given: string[], tests: Tests, prompt: string): Program {
  const blocks = given.slice(-MOST_BLOCKS).map(statementsIn);
  const wanted = "cases" in tests ? [] : namesUnderTest(tests);
  const isSolution = (statements: Statement[], at: number): boolean =>
    "cases" in tests
      ? readsInput(statements, blocks.slice(0, at).flat())
      : statements.some(({ kind, defines }) => kind !== "import" && defines.some((name) => wanted.includes(name)));
  const found = blocks.findLastIndex(isSolution);
  const at = found < 0 ? blocks.length - 1 : found;
  const [earlier, later] = [blocks.slice(0, at).flat(), blocks.slice(at + 1).flat()];
  const own = withRedefinitions(blocks[at] as Statement[], later);
  // The prompt must not supply the very function that it asks for.
  const asked = "cases" in tests || tests.entry_point === null ? wanted : [...wanted, ...namesIn(tests.entry_point)];
  const stub = stubIn(prompt).filter(({ defines }) => !defines.some((name) => asked.includes(name)));
  const testsUse = "cases" in tests ? [] : namesIn([...tests.setup, ...tests.snippets].join("\n"));
  const helpers = later.filter(({ kind }) => kind === "definition");
  return {
    block: given.length - blocks.length + at,
    isSolution: found >= 0,
    source: own.map(({ text }) => text).join(""),
    context: neededBy(own, [...wanted, ...testsUse], [...stub, ...earlier], helpers).map(({ text }) => text),
  };
}

/** The entry point, else what the tests call and do not define. */
function namesUnderTest({ entry_point, calls, snippets, setup, prelude }: CallingTests): string[] {
  if (entry_point !== null) return [...namesIn(entry_point).slice(0, 1), ...(calls === null ? [] : ["Solution"])];
  const statements = [...prelude, ...setup, ...snippets].flatMap(statementsIn);
  const own = new Set(statements.flatMap(({ code, defines }) => (code.startsWith("from solution ") ? [] : defines)));
  const called = statements.flatMap(({ code }) => code.match(/(?<![\w.])\w+(?=\()/g) ?? []);
  return [...new Set(called)].filter((name) => !own.has(name));
}

function readsInput(statements: Statement[], earlier: Statement[]): boolean {
  const says = (pattern: RegExp) => (statement: Statement) => pattern.test(statement.code);
  return (
    !statements.some(says(FEEDS_INPUT)) &&
    [...statements, ...neededBy(statements, [], earlier)].some(says(READS_INPUT)) &&
    runs(statements, earlier)
  );
}

/** A block that only gives new versions of earlier functions is no program by itself. */
function runs(statements: Statement[], earlier: Statement[]): boolean {
  return (
    earlier.length === 0 ||
    statements.some(({ kind, code }) => /^(?:other|assignment)$/.test(kind) && code.trim() !== "")
  );
}

function withRedefinitions(own: Statement[], later: Statement[]): Statement[] {
  const latest = new Map(later.filter(({ kind }) => kind === "definition").map((one) => [one.defines[0], one]));
  return own.map((statement) => {
    const newer = statement.kind === "definition" ? latest.get(statement.defines[0]) : undefined;
    // A demonstration's own `main` only shares a name.
    return newer === undefined || (newer.defines[0] === "main" && !READS_INPUT.test(newer.code))
      ? statement
      : { ...newer, text: `${newer.text}\n` };
  });
}

/** The last import, definition or constant for each name that the statements use and do not define, in their order. */
function neededBy(own: Statement[], alsoUsed: string[], before: Statement[], after: Statement[] = []): Statement[] {
  const offered = [...after, ...before].filter(({ kind }) => kind !== "other" && kind !== "assignment");
  const byName = new Map(offered.flatMap((statement) => statement.defines.map((name) => [name, statement] as const)));
  const defined = new Set(own.flatMap(({ kind, defines }) => (kind === "definition" ? defines : [])));
  const needed = new Set(offered.filter(({ defines }) => defines.includes("*")));
  const names = new Set([...alsoUsed, ...own.flatMap(({ code }) => namesIn(code))]);
  for (const name of names) {
    const statement = defined.has(name) ? undefined : byName.get(name);
    if (statement === undefined || needed.has(statement)) continue;
    needed.add(statement);
    for (const used of namesIn(statement.code)) names.add(used);
  }
  return [...before, ...after].filter((statement) => needed.has(statement));
}

let last = { prompt: "", stub: [] as Statement[] };

/** The code in a prompt, fenced or not. A group's rollouts share it. */
function stubIn(prompt: string): Statement[] {
  if (prompt !== last.prompt) {
    const fenced = fencedBlocks(prompt, FENCE_SLACK).map(({ code }) => code);
    // Prose before a bare stub may hold a stray quote.
    const bare = prompt.slice(
      Math.max(0, prompt.search(/^(?:def \w+\(|class \w+[:(]|import \w|from [\w.]+ import )/m)),
    );
    last = { prompt, stub: [bare, ...fenced].flatMap(statementsIn) };
  }
  return last.stub;
}
