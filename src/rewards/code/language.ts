import type { Limits } from "../../sandbox/protocol.js";
import type { SandboxSettings } from "../../sandbox/settings.js";
import type { Tests } from "./tests.js";

export interface Conditions {
  sandbox: SandboxSettings;
  limits: Limits;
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

/** Another language is one of these, and a line in `code`'s table. */
export interface Language {
  /** What its fences are called. */
  fences: readonly string[];
  test(program: string, tests: Tests, conditions: Conditions): Promise<TestCounts>;
}
