"""The sandbox's first process. It forks each run's processes, meters them, and leaves none alive.

Every run starts as a copy of it, so it never reads a program, a test or an output.
"""

from __future__ import annotations

import gc
import json
import os
import random
import select
import signal
import sys
import time
from typing import TypedDict

from .confine import Limits, Setup, hide_memory, raise_stack
from .enclosure import Enclosure, Namespace, traces
from .meter import READING_SECONDS, Meter
from .runs import KINDS, Files, Run

CONTROL = 3
_ERRORS_TAIL = 4096


class Order(TypedDict):
    kind: str
    limits: Limits


def main() -> None:
    orders = open(CONTROL, "rb", closefd=False)  # noqa: SIM115
    setup: Setup = json.loads(orders.readline())
    enclosure = _enclosure_for(setup)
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
    os.putenv("TMPDIR", setup["scratch"][0])
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(0)
    raise_stack()
    random.seed(0)
    os.chdir(setup["scratch"][0])
    untouched = traces(setup["scratch"])
    # A collection in a child would copy every page that holds an old object.
    gc.freeze()
    _send({})

    for line in orders:
        order: Order = json.loads(line)
        run = Run(enclosure, order["limits"])
        KINDS[order["kind"]](run)
        ending = _supervise(run, woken)
        _reply(ending, run.files, untouched=traces(setup["scratch"]) == untouched)
        for descriptor in run.files:
            os.close(descriptor)


def _enclosure_for(setup: Setup) -> Enclosure:
    if setup["landlock"] is None:
        return Namespace(setup) if os.getpid() == 1 else Enclosure(setup)
    from . import landlock, semaphores

    semaphores.keep_out_of_shared_folder()
    return landlock.Landlock(setup, setup["landlock"])


def _supervise(run: Run, woken: int) -> dict[str, object]:
    enclosure = run.enclosure
    meter = Meter(run.limits, enclosure, (run.files.output, run.files.errors), run.pids[1] if run.pids[1:] else None)
    statuses: dict[int, int] = {}
    stopped: str | None = None
    due = time.monotonic() + READING_SECONDS
    while run.pids[-1] not in statuses and stopped is None:
        ready, _, _ = select.select([woken, CONTROL], [], [], max(0, due - time.monotonic()))
        if CONTROL in ready:
            # Nothing is sent during a run, so rollscore has gone.
            enclosure.kill(run.pids)
            os._exit(1)
        if ready:
            os.read(woken, 4096)
        is_alone = _reap(meter, statuses, os.WNOHANG)
        if time.monotonic() >= due:
            stopped = meter.read([pid for pid in enclosure.processes(run.pids) if pid not in statuses])
            due = time.monotonic() + READING_SECONDS
    # Without a sandbox, an orphan is not the supervisor's child.
    if not is_alone or type(enclosure) is Enclosure:
        enclosure.kill(run.pids)
        _reap(meter, statuses, 0)
    return {"stopped": stopped or meter.read([]), "status": statuses[run.pids[0]]}


def _reap(meter: Meter, statuses: dict[int, int], options: int) -> bool:
    """Says whether no child is left."""
    try:
        while (ended := os.wait4(-1, options))[0] != 0:
            pid, status, usage = ended
            statuses.setdefault(pid, os.waitstatus_to_exitcode(status))
            meter.add_reaped(pid, usage)
    except ChildProcessError:
        return True
    return False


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
