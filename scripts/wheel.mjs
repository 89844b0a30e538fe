// Builds the Python wheel into a folder. python/hatch_build.py says what goes into it.
import { spawnSync } from "node:child_process";
import { delimiter, dirname, resolve } from "node:path";

const folder = resolve(process.env.INIT_CWD ?? ".", process.argv[2] ?? "wheels");
// The wheel carries the first Node on the path, which must be this one.
const env = { ...process.env, PATH: `${dirname(process.execPath)}${delimiter}${process.env.PATH}` };
const pip = ["-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, "./python"];
const { status, error } = spawnSync(process.env.PYTHON ?? "python3", pip, { env, stdio: "inherit" });
if (error) console.error(`the wheel is built with pip, and Python did not start: ${error.message}`);
process.exit(status ?? 1);
