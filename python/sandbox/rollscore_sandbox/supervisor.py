"""The sandbox's first process. It forks each run's processes, meters them, and leaves none alive.

Every run starts as a copy of it, so it never reads a program, a test or an output.
"""

from __future__ import annotations

import contextlib
import gc
import json
import os
import select
import signal
import sys
import time
from typing import TypedDict

from .confine import Limits, Setup, hide_memory, is_confined
from .meter import READING_SECONDS, Meter
from .runs import KINDS, Files, Run

CONTROL = 3
_ERRORS_TAIL = 4096


class Order(TypedDict):
    kind: str
    limits: Limits


def main() -> None:
    hide_memory()
    # Without a handler, no signal from inside reaches a namespace's first process.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    os.environ.clear()
    # Numerical libraries start a thread for each core, which would pass the limit on large machines only.
    os.putenv("OMP_NUM_THREADS", "1")
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(0)

    orders = open(CONTROL, "rb", closefd=False)  # noqa: SIM115
    setup: Setup = json.loads(orders.readline())
    for folder in setup["scratch"] if is_confined() else []:
        os.chmod(folder, 0o1777)
    os.chdir(setup["scratch"][0])
    untouched = _traces(setup["scratch"])
    # A collection in a child would copy every page that holds an old object.
    gc.freeze()
    _send({})

    for line in orders:
        order: Order = json.loads(line)
        with Files(setup["scratch"][-1]) as files:
            run = Run(setup, order["limits"], files)
            KINDS[order["kind"]](run)
            ending = _supervise(run, woken)
            _reply(ending, files, untouched=_traces(setup["scratch"]) == untouched)


def _supervise(run: Run, woken: int) -> dict[str, object]:
    scratch = run.setup["scratch"] if is_confined() else []
    meter = Meter(run.limits, scratch, (run.files.output, run.files.errors), run.pids[1] if run.pids[1:] else None)
    statuses: dict[int, int] = {}
    stopped: str | None = None
    due = time.monotonic() + READING_SECONDS
    while run.pids[-1] not in statuses and stopped is None:
        ready, _, _ = select.select([woken, CONTROL], [], [], max(0, due - time.monotonic()))
        if CONTROL in ready:
            # Nothing is sent during a run, so rollscore has gone.
            _kill(run)
            os._exit(1)
        if ready:
            os.read(woken, 4096)
        _reap(meter, statuses, os.WNOHANG)
        if time.monotonic() >= due:
            stopped = meter.read([pid for pid in _processes(run) if pid not in statuses])
            due = time.monotonic() + READING_SECONDS
    _kill(run)
    _reap(meter, statuses, 0)
    return {"stopped": stopped or meter.read([]), "status": statuses[run.pids[0]]}


def _processes(run: Run) -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and name != "1"] if is_confined() else run.pids


def _kill(run: Run) -> None:
    for target in [-1] if is_confined() else [*run.pids, *(-pid for pid in run.pids)]:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(target, signal.SIGKILL)


def _reap(meter: Meter, statuses: dict[int, int], options: int) -> None:
    with contextlib.suppress(ChildProcessError):
        while (ended := os.wait4(-1, options))[0] != 0:
            pid, status, usage = ended
            statuses.setdefault(pid, os.waitstatus_to_exitcode(status))
            meter.add_reaped(pid, usage)


def _traces(folders: list[str]) -> list[object]:
    """Whatever is done to a folder or its entries changes this."""
    return [(os.stat(folder).st_ctime_ns, os.listdir(folder)) for folder in folders]


def _reply(ending: dict[str, object], files: Files, untouched: bool) -> None:
    report, output, errors = (os.fstat(file).st_size for file in (files.report, files.output, files.errors))
    parts = [
        (files.report, 0, report),
        (files.output, 0, 0 if ending["stopped"] else output),
        (files.errors, max(0, errors - _ERRORS_TAIL), errors),
    ]
    _send({**ending, "untouched": untouched, "sizes": [end - start for _, start, end in parts]})
    for file, start, end in parts:
        while start < end:
            start += os.sendfile(CONTROL, file, start, end - start)


def _send(message: dict[str, object]) -> None:
    os.write(CONTROL, f"{json.dumps(message)}\n".encode())
