"""no_sandbox.py FILE: the CPU time of starting a bare Python for each test, or of compiling and running C++.

The Python does nothing, since a model's code runs only in a sandbox. The C++ is the benchmark's own.
"""

from __future__ import annotations

import json
import resource
import subprocess
import sys
import tempfile

with open(sys.argv[1], encoding="utf-8") as rollouts, tempfile.TemporaryDirectory() as folder:
    for rollout in map(json.loads, rollouts):
        command = [sys.executable, "-c", ""]
        if rollout["response"].startswith("```cpp"):
            command = [f"{folder}/program"]
            source = rollout["response"].strip("`").removeprefix("cpp")
            subprocess.run(
                ["g++", "-std=gnu++2a", "-O2", "-xc++", "-", "-o", *command], input=source, text=True, check=True
            )
        for given in rollout["ground_truth"]["inputs"]:
            subprocess.run(command, input=given, text=True, capture_output=True, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps({"cpu": usage.ru_utime + usage.ru_stime}))
