import { existsSync } from "node:fs";
import { join } from "node:path";

/** The interpreter that was named, else that of the active environment. */
export function pythonCommand(configured: string | undefined): string {
  const { ROLLSCORE_PYTHON, VIRTUAL_ENV } = process.env;
  const named = configured ?? (ROLLSCORE_PYTHON || undefined);
  // An environment's folder stands for its interpreter.
  const inFolder = join(named ?? VIRTUAL_ENV ?? "", "bin", "python");
  return (named ?? VIRTUAL_ENV) && existsSync(inFolder) ? inFolder : (named ?? "python3");
}
