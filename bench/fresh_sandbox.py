"""fresh_sandbox.py FILE THREADS: a new bubblewrap and Python for each run, with the tests appended to the program."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

MOUNTS = ("/usr", "/bin", "/lib", "/lib64", sys.prefix, sys.base_prefix)
SYSTEM = [word for path in MOUNTS for word in ("--ro-bind-try", path, path)]
SANDBOX = [
    str(shutil.which("bwrap")),
    "--unshare-all",
    "--die-with-parent",
    *SYSTEM,
    "--proc",
    "/proc",
    "--dev",
    "/dev",
    "--tmpfs",
    "/tmp",
]
LIMITS = "import resource as _r; _r.setrlimit(_r.RLIMIT_CPU, (5, 5)); _r.setrlimit(_r.RLIMIT_AS, (2**30, 2**30))"


def run(program: str, given: str = "") -> list[str] | None:
    source = f"{LIMITS}; exec(compile({program!r}, 'program', 'exec'))"
    command = [*SANDBOX, sys.executable, "-I", "-c", source]
    ran = subprocess.run(command, input=given, capture_output=True, text=True, env={}, timeout=60)
    return lines(ran.stdout) if ran.returncode == 0 else None


def lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.strip().split("\n")]


def score(line: str) -> str:
    rollout = json.loads(line)
    program, tests = rollout["response"].removeprefix("```python").removesuffix("```"), rollout["ground_truth"]
    if "test" in tests:
        passed = run(f"{program}\n{tests['test']}\ncheck({tests['entry_point']})") is not None
    else:
        passed = all(run(program, given) == lines(wanted) for given, wanted in zip(tests["inputs"], tests["outputs"]))
    return json.dumps({"id": rollout["id"], "reward": int(passed)})


with open(sys.argv[1], encoding="utf-8") as rollouts, ThreadPoolExecutor(int(sys.argv[2])) as pool:
    print("\n".join(pool.map(score, rollouts)))
