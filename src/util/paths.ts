import { accessSync, constants, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ConfigError, messageOf } from "./errors.js";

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

/** Makes a folder that the user named for output, or says at start-up why that cannot be. */
export function writableFolder(folder: string): string {
  try {
    mkdirSync(folder, { recursive: true });
    accessSync(folder, constants.W_OK);
    return folder;
  } catch (error) {
    throw new ConfigError(`cannot write to ${folder}: ${messageOf(error)}`);
  }
}
