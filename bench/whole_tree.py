"""whole_tree.py OUTPUT COMMAND…: prints the time that a command takes, with that of processes it never waits for."""

import contextlib
import ctypes
import json
import os
import resource
import shutil
import subprocess
import sys
import time

PR_SET_CHILD_SUBREAPER = 36

ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
started = time.monotonic()
with open(sys.argv[1], "wb") as output, subprocess.Popen(sys.argv[2:], stdout=subprocess.PIPE) as command:
    output.write(command.stdout.readline())
    first_line = time.monotonic() - started
    shutil.copyfileobj(command.stdout, output)
wall = time.monotonic() - started
if command.returncode != 0:
    raise subprocess.CalledProcessError(command.returncode, command.args)
with contextlib.suppress(ChildProcessError):
    while True:
        os.wait()
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps({"cpu": usage.ru_utime + usage.ru_stime, "wall": wall, "firstLine": first_line}))
