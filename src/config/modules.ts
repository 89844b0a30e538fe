import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";

export const PYTHON_MODULE = /\.py$/;
export const SCRIPT_MODULE = /\.[cm]?[jt]s$/;
const NOT_A_PLUGIN = /^[._]|^node_modules$|^tests?$|^test_|^(?:setup|conftest)\.py$|[._](?:d|test|spec)\.\w+$/;

/** The modules of one language that a `plugins` entry names. A folder's Python packages are searched too. */
export function modulesAt(path: string, language: RegExp): string[] {
  if (!isFolder(path)) return language.test(path) ? [path] : [];
  const entries = readdirSync(path)
    .filter((name) => !NOT_A_PLUGIN.test(name))
    .sort()
    .map((name) => join(path, name));
  const isPackage = (entry: string): boolean => language === PYTHON_MODULE && existsSync(join(entry, "__init__.py"));
  return entries.flatMap((entry) => (!isFolder(entry) || isPackage(entry) ? modulesAt(entry, language) : []));
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}
