"""Runs a program on several inputs, each in a fresh copy of a process that has done all that they have in common.

Together they have the limits of one. So only a plain success is reported here, and anything else ends the series.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from json.encoder import encode_basestring_ascii
from typing import NoReturn

from .confine import Limits, call, fork, hide_memory, libc
from .enclosure import traces

_PR_SET_CHILD_SUBREAPER = 36
_MOST_REPORTED = 2**16


def run_each(run: Callable[[], int], inputs: list[bytes], report: int, limits: Limits, scratch: list[str]) -> int:
    """The last run is made in this process, so the supervisor sees its output and its end."""
    if len(inputs) > 1:
        call(libc.prctl, _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        hide_memory()
    untouched = traces(scratch)
    for given in inputs[:-1]:
        _reset(given)
        if (pid := fork()) == 0:
            _run_only(run, report)
        _, status, usage = os.wait4(pid, 0)
        size = os.lseek(1, 0, os.SEEK_END)
        is_small = size + os.lseek(2, 0, os.SEEK_END) <= min(_MOST_REPORTED, limits["output"])
        is_within = usage.ru_utime + usage.ru_stime < limits["cpu"] and usage.ru_maxrss * 1024 < limits["memory"]
        if status != 0 or not (is_small and is_within and _is_alone()) or traces(scratch) != untouched:
            return 1
        printed = encode_basestring_ascii(os.pread(1, size, 0).decode(errors="replace"))
        os.write(report, f'["printed",{printed}]\n'.encode())
    _reset(inputs[-1])
    _run_only(run, report)


def fill(descriptor: int, content: bytes) -> None:
    written = 0
    while written < len(content):
        written += os.pwrite(descriptor, memoryview(content)[written:], written)


def _reset(given: bytes) -> None:
    for descriptor in (0, 1, 2):
        os.ftruncate(descriptor, 0)
        os.lseek(descriptor, 0, os.SEEK_SET)
    fill(0, given)


def _run_only(run: Callable[[], int], report: int) -> NoReturn:
    status = 1
    try:
        os.close(report)
        hide_memory(False)
        status = run()
    finally:
        os._exit(status)


def _is_alone() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return True
    return False
