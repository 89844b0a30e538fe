import type { Limits } from "../../sandbox/protocol.js";
import type { SandboxSettings } from "../../sandbox/settings.js";
import type { Tests } from "./tests.js";

export interface Conditions {
  sandbox: SandboxSettings;
  limits: Limits;
  /** For what is not the model's program: a checker, or a compiler. */
  toolLimits: Limits;
  tolerance: number;
  /** Whether to run the tests after one that failed. */
  keepGoing: boolean;
}

export interface TestCounts {
  total: number;
  passed: number;
  /** Of the first test that failed. It begins with the kind of outcome. */
  failure: string | undefined;
}

export interface Program {
  /** Which of the blocks it is. */
  block: number;
  /** Whether it looks like a solution, and is not merely the last block. */
  isSolution: boolean;
  source: string;
  /** Statements from elsewhere that it may rely on. */
  context: string[];
}

/** Another language is one of these, and a line in `code`'s table. */
export interface Language {
  /** What its fences are called. */
  fences: readonly string[];
  /** Whether a block whose fence names no language is its own. */
  recognises(code: string): boolean;
  /** The programs that it needs in the sandbox. */
  needs: string[];
  /** Whether tests can call its functions, and not only feed it input. */
  isCallable: boolean;
  /** Puts the program together from a reply's blocks, of which there is at least one. */
  programIn(blocks: string[], tests: Tests, prompt: string): Program;
  test(program: Program, tests: Tests, conditions: Conditions): Promise<TestCounts>;
}
