import { realpathSync, statSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { LRUCache } from "lru-cache";
import * as z from "zod";
import { RewardError } from "../../../model/reward-error.js";
import type { Rollout } from "../../../model/rollout.js";
import type { Ran } from "../../../sandbox/protocol.js";
import { explainStop, limitsOf, sandboxOptions, sandboxSettings } from "../../../sandbox/settings.js";
import { unlessFails } from "../../../util/errors.js";
import { oneOf } from "../../../util/validation.js";
import type { RewardDetails } from "../../define.js";
import { defineReward } from "../../define.js";
import { noAnswer, reasoningTags, transcriptFor } from "../../reading/reasoning.js";
import { detailOf, lastLine, runSandboxed } from "../sandboxed.js";
import { patchIn } from "./patch.js";
import { expectedStatuses, isVouchedFor, reportedStatuses, type Statuses } from "./statuses.js";

/** The tests, and all that changes how pytest runs them. */
const TEST_FILES = [
  ...["/run_tests.sh", "/r2e_tests", "tests", "tests.py", "/test", "test_*.py", "*_test.py", "conftest.py"],
  ...["pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "/pyproject.toml", "/setup.cfg", "/tox.ini"],
  ...[
    "sitecustomize*",
    "usercustomize*",
    "/pytest",
    "/pytest.*",
    "/_pytest",
    "/pluggy",
    "/pluggy.*",
    "*.dist-info",
    "*.egg-info",
  ],
];

/** How a test fails that opens a socket, or writes to a fixed place. */
const LANDLOCK_REFUSALS = /^E +\w+Error: .*(?:Network is down|Permission denied)/m;

const options = z.object({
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
type Options = z.output<typeof options>;

export const r2eGym = defineReward({
  name: "r2e-gym",
  description: "Runs a repository's tests in a sandbox, on a copy with the completion's changes.",
  options,
  sandbox: (given) => ({ settings: sandboxSettings(given), needs: ["bash", "git"], lazy: false }),
  async score(_completion, reference, rollout, given) {
    const expected = expectedStatuses(rollout.metadata?.expected_output_json ?? reference);
    const original = underRoot(rollout, "repo_path", given.root);
    const hasTree = given.changes === "auto" ? Boolean(rollout.metadata?.work_tree) : given.changes === "work_tree";
    const changed = hasTree ? underRoot(rollout, "work_tree", given.root) : original;
    const patch = hasTree ? null : patchIn(transcriptFor(rollout, given).reply);
    if (patch === undefined) return noAnswer("no code: there is no patch");

    const ran = await runTests({ original, changed }, patch, given);
    const refusal = detailOf(ran, "not_applied");
    if (refusal !== undefined) return noAnswer(`error: the patch does not apply: ${refusal}`);
    const tampering = detailOf(ran, "tampered");
    if (tampering !== undefined) return noAnswer(`error: ${tampering}`);
    const reported = reportedStatuses(ran.output);
    const result = reported !== undefined && isSound(ran, reported) ? compare(expected, reported) : undefined;
    if (result !== undefined && (result.value === 1 || ran.sandbox !== "landlock")) return result;

    // Whether the changes are to blame shows only in how the repository does without them.
    const { isGuarded } = await baseline(original, given);
    if (result !== undefined) return result;
    if (ran.stopped) return noAnswer(explainStop(ran.stopped, limitsOf(given)));
    if (reported !== undefined && !isGuarded) return compare(expected, reported);
    if (detailOf(ran, "finished") !== undefined && reported !== undefined) {
      return noAnswer("error: the summary does not agree with pytest's own report");
    }
    return noAnswer(`error: ${detailOf(ran, "error") ?? `pytest did not finish: ${lastLine(ran.output)}`}`);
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

/** Whether the summary agrees with what the guard reported of each test as it ended. */
function isSound(ran: Ran, reported: Statuses): boolean {
  const [passed = [], failed = []] = ["passed", "failed"].map((wanted) =>
    ran.report.filter(([outcome]) => outcome === wanted).map(([, name]) => name),
  );
  const listsPasses = passed.length === 0 || [...reported.values()].includes("PASSED");
  return detailOf(ran, "finished") !== undefined && listsPasses && isVouchedFor(reported, passed, failed);
}

interface Baseline {
  /** Not if the command keeps its environment from pytest. */
  isGuarded: boolean;
}

let baselines: LRUCache<string, Promise<Baseline>> | undefined;

/** How the tests run without changes. It rejects if the fault is in how they are set up. */
function baseline(original: string, given: Options): Promise<Baseline> {
  baselines ??= new LRUCache({ max: 1000, ttl: 10 * 60_000 });
  const key = JSON.stringify([original, given]);
  const result = baselines.get(key) ?? runTests({ original, changed: original }, null, given).then(baselineOf);
  baselines.set(key, result, { noUpdateTTL: true });
  return result;
}

function baselineOf(ran: Ran): Baseline {
  const broken = (why: string) => new RewardError("unavailable", `the tests do not run even without changes: ${why}`);
  if (detailOf(ran, "loaded") === undefined)
    throw broken(detailOf(ran, "error") ?? `the copy passed its ${ran.stopped} limit`);
  if (ran.sandbox === "landlock" && LANDLOCK_REFUSALS.test(ran.output)) {
    throw broken("they need sockets, or paths that only bubblewrap gives them");
  }
  if (/\bNo module named '?guard_/.test(ran.output))
    throw broken("the command must add to PYTHONPATH, and not replace it");
  // A hang, or a name that conftest.py cannot import, may be the very fault that is to be mended.
  const lacksName = ran.output.includes("while loading conftest") && !ran.output.includes("ModuleNotFoundError");
  if (ran.stopped || lacksName) return { isGuarded: true };
  const reported = reportedStatuses(ran.output);
  if (detailOf(ran, "passed") !== undefined && ![...(reported?.values() ?? [])].includes("PASSED")) {
    throw broken("the command must let pytest list its passes, as -rA does");
  }
  if (reported === undefined) throw broken(lastLine(ran.output + ran.errors) || "no output");
  return { isGuarded: isSound(ran, reported) };
}

function compare(expected: Statuses, reported: Statuses): RewardDetails {
  const differing = [...expected].filter(([name, status]) => reported.get(name) !== status);
  const metrics = { tests: expected.size, as_expected: expected.size - differing.length };
  if (differing[0] === undefined)
    return { value: 1, explanation: "passed: every test has its expected status", metrics };
  const [name, status] = differing[0];
  const found = reported.get(name) ?? "missing";
  return { value: 0, explanation: `wrong answer: ${name} is ${found}, and should be ${status}`, metrics };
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
  return unlessFails(() => (statSync(path).isDirectory() ? realpathSync(path) : undefined));
}
