"""What a process gives up before it runs code that is not ours."""

from __future__ import annotations

import contextlib
import ctypes
import os
import resource
import sys
from collections.abc import Callable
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

libc = ctypes.CDLL(None, use_errno=True)
# A run's cost is mostly the pages that it is the first to touch after the fork, so it uses what runs the least Python.
# Our processes have one thread when they fork, and so need none of the hooks of `os.fork`.
_fork = ctypes.PyDLL(None).fork


class Limits(TypedDict):
    cpu: float
    idle: float
    memory: int
    processes: int
    file: int
    output: int


class LandlockSetup(TypedDict):
    """What may be read, and the seccomp filters, in hex, for kernels whose Landlock can and cannot confine signals."""

    readable: list[str]
    filter: str
    filter_with_signals: str
    most_abi: Optional[int]  # noqa: UP045


class Setup(TypedDict):
    """See src/sandbox/protocol.ts."""

    user: Optional[int]  # noqa: UP045
    scratch: list[str]
    unnamed: str
    landlock: Optional[LandlockSetup]  # noqa: UP045


def call(function: Callable[..., int], *arguments: object) -> int:
    """Calls the C library. Its variadic functions need each integer at full width."""
    result = function(*(ctypes.c_long(one) if isinstance(one, int) else one for one in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def fork() -> int:
    pid: int = _fork()
    if pid < 0:
        raise OSError("cannot fork")
    return pid


def hide_memory(hidden: bool = True) -> None:
    """Keeps other processes of the same user from reading this one's memory and descriptors."""
    if sys.platform == "linux" and libc.prctl(_PR_SET_DUMPABLE, not hidden) != 0:
        raise OSError(ctypes.get_errno(), "prctl failed")


def resource_limits(limits: Limits, processes: int | None) -> list[tuple[int, tuple[int, int]]]:
    """The supervisor's meter decides. These hold between its readings."""
    wanted = {
        resource.RLIMIT_CPU: int(limits["cpu"] * (1 + REFEREE_CPU)) + 2,
        resource.RLIMIT_AS: limits["memory"] + _SPARE_ADDRESSES,
        resource.RLIMIT_FSIZE: max(limits["file"], limits["output"] + 1),
        resource.RLIMIT_NOFILE: _OPEN_FILES,
        # At exactly 1, the kernel does not pipe a dump to the host's crash reporter either.
        resource.RLIMIT_CORE: 1,
        resource.RLIMIT_NPROC: processes,
    }
    return [(which, (_allowed(which, most),) * 2) for which, most in wanted.items() if most is not None]


def apply_limits(limits: list[tuple[int, tuple[int, int]]]) -> None:
    for which, pair in limits:
        try:
            resource.setrlimit(which, pair)
        except (ValueError, OSError):
            # macOS refuses some.
            if sys.platform == "linux":
                raise


def raise_stack(most: int = _STACK) -> None:
    """The hard limit stays, since contest programs raise their own."""
    with contextlib.suppress(ValueError, OSError):
        hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
        resource.setrlimit(resource.RLIMIT_STACK, (_allowed(resource.RLIMIT_STACK, most), hard))


def _allowed(which: int, most: int) -> int:
    _, allowed = resource.getrlimit(which)
    return most if allowed == resource.RLIM_INFINITY else min(most, allowed)
