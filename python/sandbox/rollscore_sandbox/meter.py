"""Adds up what all the processes of a run use, and says which limit they have passed."""

from __future__ import annotations

import contextlib
import os
import re
import resource
import sys
from collections.abc import Iterable
from typing import NamedTuple

from .confine import REFEREE_CPU, Limits
from .enclosure import Enclosure

READING_SECONDS = 0.02
_TICKS = os.sysconf("SC_CLK_TCK")
_PAGE = resource.getpagesize()
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024
_SHARED = re.compile(rb"^(\w+)-(\w+) ...s \w+ \S+ (\d+) +/dev/zero", re.MULTILINE)


class _Stat(NamedTuple):
    runnable: bool
    own_seconds: float
    children_seconds: float
    resident: int


class Meter:
    def __init__(self, limits: Limits, enclosure: Enclosure, outputs: Iterable[int], referee: int | None) -> None:
        self._referee = referee
        self._limits = limits
        self._enclosure = enclosure
        self._outputs = list(outputs)
        self._reaped_seconds = 0.0
        self._peak_bytes = 0
        self._idle_seconds = 0.0
        # A child that nobody waits for takes its time with it, so the last reading of each is kept.
        self._seen_seconds: dict[int, float] = {}

    def add_reaped(self, pid: int, usage: resource.struct_rusage) -> None:
        if pid == self._referee:
            self._seen_seconds[pid] = usage.ru_utime + usage.ru_stime
        self._reaped_seconds += usage.ru_utime + usage.ru_stime
        self._peak_bytes = max(self._peak_bytes, usage.ru_maxrss * _MAXRSS_UNIT)

    def read(self, pids: list[int]) -> str | None:
        # A flood is stopped before each of its processes is read.
        if len(pids) > self._limits["processes"]:
            return "processes"
        seconds, tasks, runnable = self._reaped_seconds, 0, False
        resident: dict[int, int] = {}
        for pid in pids:
            process, threads = _stat(f"/proc/{pid}/stat"), _threads(pid)
            if process is None:
                continue
            self._seen_seconds[pid] = process.own_seconds
            seconds += process.own_seconds + process.children_seconds
            resident[pid] = _resident(threads)
            tasks += len(threads)
            runnable = runnable or any(thread.runnable for thread in threads)
        # Waiting for a core is not idling, so load cannot run this clock.
        if pids and not runnable:
            self._idle_seconds += READING_SECONDS

        limits = self._limits
        if sum(os.fstat(output).st_size for output in self._outputs) > limits["output"]:
            return "output"
        if tasks > limits["processes"]:
            return "processes"
        if self._peak_bytes > limits["memory"] or self._holds_too_much(resident):
            return "memory"
        # Copying values costs the program about as much as its referee, and neither is the program's fault.
        refereeing = self._seen_seconds.get(self._referee or 0, 0)
        own_seconds = max(seconds, sum(self._seen_seconds.values())) - 2 * refereeing
        if own_seconds > limits["cpu"] or refereeing > REFEREE_CPU * limits["cpu"]:
            return "cpu"
        return "idle" if self._idle_seconds > limits["idle"] else None

    def _holds_too_much(self, resident: dict[int, int]) -> bool:
        most = self._limits["memory"]
        room = most - self._enclosure.stored_bytes(list(resident), most) - _shared_without_file(resident)
        # The quick sum counts a page once for each process that shares it.
        return sum(resident.values()) > room and sum(map(_share, resident)) > room


def _shared_without_file(pids: Iterable[int]) -> int:
    """Such memory stays in use when it is no longer resident anywhere, so each mapping counts in full."""
    sizes: dict[bytes, int] = {}
    for pid in pids:
        with contextlib.suppress(OSError), open(f"/proc/{pid}/maps", "rb") as file:
            maps = file.read()
            for start, end, inode in _SHARED.findall(maps) if b"/dev/zero" in maps else []:
                sizes[inode] = max(sizes.get(inode, 0), int(end, 16) - int(start, 16))
    return sum(sizes.values())


def _share(pid: int) -> int:
    try:
        with open(f"/proc/{pid}/smaps_rollup", "rb") as file:
            return int(file.read().partition(b"Pss:")[2].split()[0]) * 1024
    except (OSError, IndexError):
        return _resident(_threads(pid))


def _resident(threads: list[_Stat]) -> int:
    """A process whose first thread has ended shows no memory of its own."""
    return max((thread.resident for thread in threads), default=0)


def _threads(pid: int) -> list[_Stat]:
    try:
        ids = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return []
    return [stat for thread in ids if (stat := _stat(f"/proc/{pid}/task/{thread}/stat"))]


def _stat(path: str) -> _Stat | None:
    try:
        with open(path, "rb", buffering=0) as file:
            # The name before these fields is the program's to choose.
            fields = file.read(1024).rpartition(b")")[2].split()
        user, system, children_user, children_system = (int(field) / _TICKS for field in fields[11:15])
        return _Stat(fields[0] == b"R", user + system, children_user + children_system, int(fields[21]) * _PAGE)
    except (OSError, ValueError):
        return None
