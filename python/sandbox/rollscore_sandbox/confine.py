"""What a process gives up before it runs code that is not ours."""

from __future__ import annotations

import contextlib
import ctypes
import os
import resource
import sys
from typing import Optional, TypedDict

# How many times the program's CPU limit its referee may use.
REFEREE_CPU = 4
_PR_SET_DUMPABLE = 4
_MIB = 2**20
# Memory is judged by what is resident. Threads' stacks and allocators reserve far more than they use.
_SPARE_ADDRESSES = 4096 * _MIB
# The most that a running process's stack is sure to have room for.
_STACK = 120 * _MIB
_OPEN_FILES = 1024

_libc = ctypes.CDLL(None, use_errno=True)


class Limits(TypedDict):
    cpu: float
    idle: float
    memory: int
    processes: int
    file: int
    output: int


class Setup(TypedDict):
    """Whom to become, if the sandbox was started by root; and the only folders that can be written to."""

    user: Optional[int]  # noqa: UP045
    scratch: list[str]


def is_confined() -> bool:
    """Only as the first process of its own namespace may the supervisor treat all others as its run's."""
    return os.getpid() == 1


def hide_memory(hidden: bool = True) -> None:
    """Keeps other processes of the same user from reading this one's memory and descriptors."""
    if sys.platform == "linux" and _libc.prctl(_PR_SET_DUMPABLE, int(not hidden), 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), "prctl failed")


def confine(setup: Setup, limits: Limits) -> None:
    user = setup["user"]
    if user is not None:
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
    hide_memory()
    # The supervisor's meter decides. These hold between its readings.
    _limit(resource.RLIMIT_CPU, int(limits["cpu"] * (1 + REFEREE_CPU)) + 2)
    _limit(resource.RLIMIT_AS, limits["memory"] + _SPARE_ADDRESSES)
    _limit(resource.RLIMIT_FSIZE, max(limits["file"], limits["output"] + 1))
    _limit(resource.RLIMIT_NOFILE, _OPEN_FILES)
    # At exactly 1, the kernel does not pipe a dump to the host's crash reporter either.
    _limit(resource.RLIMIT_CORE, 1)
    if _COUNTS_OWN_PROCESSES:
        # Room to pass the limit, so that the meter sees a flood for what it is.
        _limit(resource.RLIMIT_NPROC, limits["processes"] + 4)


def prepare_for_program() -> None:
    # It has no secrets, and the meter must see which of its pages are shared.
    hide_memory(False)
    # The hard limit stays, since contest programs raise their own.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_STACK, (_STACK, resource.getrlimit(resource.RLIMIT_STACK)[1]))


def _limit(which: int, most: int) -> None:
    _, allowed = resource.getrlimit(which)
    most = most if allowed == resource.RLIM_INFINITY else min(most, allowed)
    # macOS refuses some.
    with contextlib.suppress(*([] if sys.platform == "linux" else [ValueError, OSError])):
        resource.setrlimit(which, (most, most))


def _kernel() -> tuple[int, ...]:
    return tuple(int(part) for part in os.uname().release.replace("-", ".").split(".")[:2] if part.isdigit())


# Older kernels count all of a user's processes on the machine, so a result would depend on the load.
_COUNTS_OWN_PROCESSES = is_confined() and _kernel() >= (5, 14)
