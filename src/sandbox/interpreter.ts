import { execFile } from "node:child_process";
import { lstatSync, readlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { codeOf, messageOf } from "../util/errors.js";

export interface Interpreter {
  executable: string;
  /** All that it needs to run. Never a whole prefix, which may be a project or the user's home. */
  paths: string[];
}

const ASK = `import json, sys
if sys.version_info < (3, 9): sys.exit("it must be Python 3.9 or later")
print(json.dumps([sys.executable, sys.prefix, sys.base_prefix]))`;

/** Asks the interpreter itself, since the command may be a version manager's shim. */
export async function findInterpreter(command: string): Promise<Interpreter> {
  const { stdout } = await promisify(execFile)(command, ["-I", "-c", ASK], { timeout: 60_000 }).catch((error) => {
    const reason = codeOf(error) === "ENOENT" ? "it was not found" : error.stderr?.trim() || messageOf(error);
    throw new Error(`cannot run ${command}: ${reason}. Name a Python with the option python`);
  });
  const [executable, ...prefixes]: [string, ...string[]] = JSON.parse(stdout.trim().split("\n").at(-1) as string);
  for (let link = executable; lstatSync(link).isSymbolicLink(); prefixes.push(dirname(dirname(link)))) {
    link = resolve(dirname(link), readlinkSync(link));
  }
  const parts = ["bin", "lib", "lib64", "pyvenv.cfg"];
  return { executable, paths: [...new Set(prefixes)].flatMap((prefix) => parts.map((part) => join(prefix, part))) };
}
