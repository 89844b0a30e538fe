import { realpathSync, statSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { LRUCache } from "lru-cache";
import * as z from "zod";
import type { Rollout } from "../../core/records.js";
import { oneOf } from "../../core/validation.js";
import { outsideReasoning } from "../../math/extract/reasoning.js";
import type { Ran } from "../../sandbox/protocol.js";
import { explainStop, limitsOf, sandboxOptions, sandboxSettings } from "../../sandbox/settings.js";
import { defineDeferred } from "../deferred.js";
import { type RewardDetails, RewardError } from "../define.js";
import { noAnswer, reasoningTags } from "../reasoning.js";
import { lastLine, runSandboxed } from "../sandboxed.js";
import { patchIn } from "./patch.js";
import { expectedStatuses, reportedStatuses, type Statuses } from "./statuses.js";

/** The tests, and all that changes how pytest runs them. */
const TEST_FILES = [
  ...["/run_tests.sh", "/r2e_tests", "/tests", "/test", "test_*.py", "*_test.py", "conftest.py"],
  ...["pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "/pyproject.toml", "/setup.cfg", "/tox.ini"],
  ...["sitecustomize*", "usercustomize*", "/pytest", "/pytest.*", "/_pytest", "/pluggy", "/pluggy.*"],
];

const options = () =>
  z.object({
    root: z
      .string()
      .refine((path) => folderAt(path) !== undefined, "is not a folder")
      .describe("The folder under which repositories and work trees must be."),
    changes: oneOf("source of changes", ["auto", "patch", "work_tree"])
      .default("auto")
      .describe("The completion's patch, or metadata.work_tree. With auto, the work tree if there is one."),
    command: z.string().min(1).default("bash run_tests.sh").describe("Runs pytest, from the top of the repository."),
    test_files: z
      .array(z.string().min(1))
      .default(TEST_FILES)
      .describe("Globs for what is put back before the tests run. One with a slash is a path from the top."),
    ...sandboxOptions({ cpu_time: "5m", wall_time: "2m", memory: "4GiB", processes: 256, file_size: "1GiB" }),
    reasoning_tags: reasoningTags,
  });
type Options = z.output<ReturnType<typeof options>>;

export const r2eGym = defineDeferred({
  name: "r2e-gym",
  description: "Runs a repository's tests in a sandbox, on a copy with the completion's changes.",
  options,
  sandbox: (given) => ({ settings: sandboxSettings(given), needs: ["bash", "git"], lazy: false }),
  async score(completion, reference, rollout, given) {
    const expected = expectedStatuses(rollout.metadata?.expected_output_json ?? reference);
    const original = underRoot(rollout, "repo_path", given.root);
    const hasTree = given.changes === "auto" ? Boolean(rollout.metadata?.work_tree) : given.changes === "work_tree";
    const changed = hasTree ? underRoot(rollout, "work_tree", given.root) : original;
    const patch = hasTree ? null : patchIn(outsideReasoning(completion, given.reasoning_tags) ?? "");
    if (patch === undefined) return noAnswer("no code: there is no patch");

    const ran = await runTests({ original, changed }, patch, given);
    const [outcome, detail] = ran.report.at(-1) ?? [];
    if (outcome === "not_applied") return noAnswer(`error: the patch does not apply: ${detail}`);
    const reported = ran.stopped ? undefined : reportedStatuses(ran.output);
    if (reported !== undefined && outcome === "finished") return compare(expected, reported, Number(detail));

    // Whether the changes are to blame shows only in how the repository does without them.
    const finishesUnchanged = await runsToTheEnd(original, given);
    if (ran.stopped) return noAnswer(explainStop(ran.stopped, limitsOf(given)));
    if (reported === undefined || finishesUnchanged)
      return noAnswer(`error: pytest did not finish: ${lastLine(ran.output)}`);
    return compare(expected, reported, Number.POSITIVE_INFINITY);
  },
});

function runTests(
  repository: { original: string; changed: string },
  patch: string | null,
  given: Options,
): Promise<Ran> {
  const { test_files, command } = given;
  const job = { kind: "repository", patch, test_files, command } as const;
  return runSandboxed({ ...sandboxSettings(given), repository }, job, limitsOf(given));
}

let trials: LRUCache<string, Promise<boolean>> | undefined;

/** Whether pytest leaves its own count, which a command can turn off. Throws if there is not even a summary. */
function runsToTheEnd(original: string, given: Options): Promise<boolean> {
  const trial = async (): Promise<boolean> => {
    const { stopped, output, report } = await runTests({ original, changed: original }, null, given);
    // A hang may be the very fault that is to be mended.
    if (stopped) return true;
    if (reportedStatuses(output) !== undefined) return report.at(-1)?.[0] === "finished";
    throw new RewardError(
      "unavailable",
      `the tests do not run even without changes: ${lastLine(output) || "no output"}`,
    );
  };
  trials ??= new LRUCache({ max: 1000, ttl: 10 * 60_000 });
  const key = JSON.stringify([original, given]);
  const result = trials.get(key) ?? trial();
  trials.set(key, result, { noUpdateTTL: true });
  return result;
}

/** `counted` is how many tests passed by pytest's own count, which a summary that the code printed does not change. */
function compare(expected: Statuses, reported: Statuses, counted: number): RewardDetails {
  const differing = [...expected].filter(([name, status]) => reported.get(name) !== status);
  const metrics = { tests: expected.size, as_expected: expected.size - differing.length };
  for (const [name, status] of differing) {
    const found = reported.get(name) ?? "missing";
    return { value: 0, explanation: `wrong answer: ${name} is ${found}, and should be ${status}`, metrics };
  }
  if (counted < [...expected.values()].filter((status) => status === "PASSED").length) {
    return noAnswer(`error: the summary lists more passes than the ${counted} that pytest counted`);
  }
  return { value: 1, explanation: "passed: every test has its expected status", metrics };
}

function underRoot({ metadata }: Rollout, field: string, root: string): string {
  const path = metadata?.[field];
  if (typeof path !== "string" || path === "") throw new RewardError("bad_reference", `metadata.${field} is missing`);
  const folder = folderAt(resolve(root, path));
  // One message for both, so that a client cannot learn what exists elsewhere.
  if (folder === undefined || relative(realpathSync(root), folder).split(sep)[0] === "..") {
    throw new RewardError("bad_reference", `metadata.${field} is not a folder under the root: ${path}`);
  }
  return folder;
}

/** With its links resolved. */
function folderAt(path: string): string | undefined {
  try {
    return statSync(path).isDirectory() ? realpathSync(path) : undefined;
  } catch {
    return undefined;
  }
}
