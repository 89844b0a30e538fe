import { RewardError } from "../../model/reward-error.js";
import type { Finding, Limits, Ran } from "../../sandbox/protocol.js";
import type { Job } from "../../sandbox/sandbox.js";
import type { SandboxSettings } from "../../sandbox/settings.js";
import { messageOf } from "../../util/errors.js";

let loading: Promise<typeof import("../../sandbox/sandboxes.js")> | undefined;

/** Whatever the model's code did is in the result. A fault of the sandbox's or the reference's is thrown. */
export async function runSandboxed(settings: SandboxSettings, job: Job, limits: Limits): Promise<Ran> {
  loading ??= import("../../sandbox/sandboxes.js");
  const { sandboxes } = await loading;
  const ran = await sandboxes.run(settings, job, limits).catch((error) => {
    throw new RewardError("unavailable", messageOf(error));
  });
  for (const code of ["bad_reference", "unavailable"] as const) {
    const fault = detailOf(ran, code);
    if (fault !== undefined) throw new RewardError(code, fault);
  }
  return ran;
}

export function detailOf({ report }: Ran, wanted: Finding[0]): string | undefined {
  return report.find(([outcome]) => outcome === wanted)?.[1];
}

/** The last thing that a program said. */
export function lastLine(text: string): string {
  const trimmed = text.trimEnd();
  return trimmed.slice(trimmed.lastIndexOf("\n") + 1).slice(0, 300);
}
