import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** The package's root is two folders up from this module, and from each bundle that holds it. */
export function inPackage(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

export const VERSION: string = JSON.parse(readFileSync(inPackage("package.json"), "utf8")).version;

/** The interpreter that was named, else that of the active environment. */
export function pythonCommand(configured: string | undefined): string {
  const { ROLLSCORE_PYTHON, VIRTUAL_ENV } = process.env;
  const named = configured ?? (ROLLSCORE_PYTHON || undefined);
  // An environment's folder stands for its interpreter.
  const inFolder = join(named ?? VIRTUAL_ENV ?? "", "bin", "python");
  return (named ?? VIRTUAL_ENV) && existsSync(inFolder) ? inFolder : (named ?? "python3");
}
