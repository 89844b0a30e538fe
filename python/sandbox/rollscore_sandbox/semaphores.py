"""Lets `multiprocessing` work under Landlock, where /dev/shm is the machine's own and so is closed.

It also runs within a repository's pytest, and so imports nothing of the package.
"""

from __future__ import annotations

import ctypes
import importlib
import mmap

_SEMAPHORE_BYTES = 64
_multiprocessing = importlib.import_module("_multiprocessing")
_Named = _multiprocessing.SemLock
_memory: list[mmap.mmap] = []


class _Unnamed:
    """A semaphore in memory that forked processes share."""

    SEM_VALUE_MAX = _Named.SEM_VALUE_MAX

    def __new__(cls, kind: int, value: int, most: int, _name: str, _unlink: bool) -> object:  # type: ignore[misc]
        _memory.append(mmap.mmap(-1, _SEMAPHORE_BYTES))
        address = ctypes.addressof(ctypes.c_char.from_buffer(_memory[-1]))
        ctypes.CDLL(None).sem_init(ctypes.c_void_p(address), 1, value)
        return _Named._rebuild(address, kind, most, None)


def keep_out_of_shared_folder() -> None:
    vars(_multiprocessing)["SemLock"] = _Unnamed
