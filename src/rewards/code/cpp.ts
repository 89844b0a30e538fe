// C++ on standard input. It is compiled in the sandbox, and the executable is then sent to each run.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { RewardError } from "../../model/reward-error.js";
import type { Ran } from "../../sandbox/protocol.js";
import { script } from "../../sandbox/protocol.js";
import { messageOf } from "../../util/errors.js";
import { hashValue } from "../../util/hash.js";
import type { Conditions, Language } from "./language.js";
import { lastLine, runSandboxed } from "./sandboxed.js";
import { testStreams } from "./streams.js";
import type { StreamTests } from "./tests.js";

const COMPILERS = ["/usr/local/bin/g++", "/usr/bin/g++"];
const FLAGS = ["-std=gnu++2a", "-O2", "-DONLINE_JUDGE", "-w", "-pipe"];
const ALL_HEADERS = "bits/stdc++.h";
const MOST_EXECUTABLE = 2 ** 26;

export const cpp: Language = {
  fences: ["cpp", "c++", "cc", "cxx", "cpp17", "c++17", "cpp20", "c++20"],
  recognises: (code) => /^[ \t]*#include[ \t]*[<"]/m.test(code),
  needs: ["g++"],
  isCallable: false,
  programIn(blocks) {
    const whole = blocks.findLastIndex((code) => /\bmain\s*\(/.test(code));
    const block = whole < 0 ? blocks.length - 1 : whole;
    return { block, isSolution: whole >= 0, source: blocks[block] as string, context: [] };
  },
  async test({ source }, tests, conditions) {
    const { cases } = tests as StreamTests;
    const ran = await compile(source, conditions);
    if (!ran.stopped && ran.status === 0) {
      return testStreams(script(ran.output, "", { kind: "executable" }), tests as StreamTests, conditions);
    }
    const why = ran.stopped ? `the compiler passed its ${ran.stopped} limit` : lastLine(ran.errors);
    return { total: cases.length, passed: 0, failure: `error: it does not compile: ${why}` };
  },
};

/** Its output is the executable, in base64. */
async function compile(source: string, { sandbox, toolLimits }: Conditions): Promise<Ran> {
  const compiler = COMPILERS.find(existsSync);
  if (compiler === undefined) throw new RewardError("unavailable", "C++ needs g++, in /usr/bin or /usr/local/bin");
  const headers = source.includes(ALL_HEADERS) ? await precompiled(compiler) : [];
  const command = [compiler, ...FLAGS, ...headers.map((folder) => `-I${folder}`), "-s", "-xc++", "-", "-o", "program"];
  const program = `import base64, os, subprocess, sys
done = subprocess.run(${JSON.stringify(command)}, env={"PATH": "/usr/local/bin:/usr/bin:/bin", "TMPDIR": "."}, stderr=subprocess.PIPE)
if done.returncode:
    lines = done.stderr.decode(errors="replace").splitlines() or ["the compiler failed"]
    os.write(2, next((line for line in lines if "error:" in line or "undefined" in line), lines[-1])[:300].encode())
    sys.exit(1)
sys.stdout.buffer.write(base64.b64encode(open("program", "rb").read()))`;
  const limits = { ...toolLimits, output: MOST_EXECUTABLE };
  return runSandboxed({ ...sandbox, mounts: [...sandbox.mounts, ...headers] }, script(program, source), limits);
}

let folders: Promise<string[]> | undefined;

/** The folder where g++ finds all standard headers precompiled. It holds nothing of a model's, so it is made outside. */
function precompiled(compiler: string): Promise<string[]> {
  const run = promisify(execFile);
  const build = async (): Promise<string[]> => {
    const version = hashValue([compiler, FLAGS, (await run(compiler, ["-v"])).stderr]);
    const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "rollscore", `g++-${version}`);
    const [made, partial] = [join(folder, `${ALL_HEADERS}.gch`), join(folder, `partial-${process.pid}`)];
    if (existsSync(made)) return [folder];
    await mkdir(join(folder, "bits"), { recursive: true });
    await writeFile(join(folder, "all.h"), `#include <${ALL_HEADERS}>\n`);
    await run(compiler, [...FLAGS, "-xc++-header", join(folder, "all.h"), "-o", partial], { timeout: 300_000 });
    await rename(partial, made);
    return [folder];
  };
  folders ??= build().catch((error) => {
    console.error(`C++ will compile slowly, since its headers could not be precompiled: ${messageOf(error)}`);
    return [];
  });
  return folders;
}
