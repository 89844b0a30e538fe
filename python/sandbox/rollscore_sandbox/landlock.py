"""The sandbox that needs no privilege: Landlock for files and other processes, and seccomp for the rest.

No process can leave the group of the one that the supervisor forked, so two groups hold all of a run.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import stat
import struct
import sys

from . import broker
from .confine import LandlockSetup, Limits, Setup, call, hide_memory, libc
from .enclosure import INODE_BYTES, Enclosure, all_processes, group_of

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_ABI, _PATH_BENEATH = 1, 1
_EXECUTE, _WRITE, _READ, _LIST, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_DEVICES_AND_SOCKETS = 1 << 6 | 1 << 9 | 1 << 11 | 1 << 15
# How many rights over files each version of Landlock has.
_RIGHTS = {1: 13, 2: 14, 3: 15, 4: 15, 5: 16}
_SCOPES_SINCE = 6
_SIGNALS_AND_ABSTRACT_SOCKETS = 3
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
# The kernel counts all of a user's processes, so its limit only ends a flood, and the meter decides.
_SPARE_PROCESSES = 1024
_CAPABILITIES_HEADER = ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0))
_NO_CAPABILITIES = bytes(24)


class Landlock(Enclosure):
    def __init__(self, setup: Setup, own: LandlockSetup) -> None:
        """It returns in a new process, whose parent stays behind as the broker."""
        super().__init__(setup)
        abi = min(_abi(), own["most_abi"] or sys.maxsize)
        self._ruleset = _ruleset(abi, setup, own["readable"])
        broker.fork_supervisor(bytes.fromhex(own["filter" if abi >= _SCOPES_SINCE else "filter_with_signals"]), setup)
        self._load = os.open("/proc/loadavg", os.O_RDONLY)
        # Looked up now, so that each run need not.
        self._capset = libc.capset

    def unnamed_file(self) -> int:
        # Not every file system has O_TMPFILE, and each chmod would go to the broker.
        path = f"{self.setup['unnamed']}/new"
        descriptor = os.open(path, os.O_CREAT | os.O_EXCL | os.O_RDWR, 0o700)
        os.unlink(path)
        return descriptor

    def kept_descriptors(self) -> list[int]:
        return [self._ruleset]

    def confine(self, secret: bool) -> None:
        # Each process that does this is out of every other's reach, so the referee needs no more.
        call(libc.syscall, _RESTRICT_SELF, self._ruleset, 0)
        os.close(self._ruleset)
        call(self._capset, _CAPABILITIES_HEADER, _NO_CAPABILITIES)
        hide_memory(False)

    def most_processes(self, limits: Limits) -> int | None:
        on_machine = int(os.pread(self._load, 128, 0).split()[3].partition(b"/")[2])
        return on_machine + limits["processes"] + _SPARE_PROCESSES

    def processes(self, leaders: list[int]) -> list[int]:
        return [pid for pid in all_processes() if group_of(pid) in leaders]

    def stored_bytes(self, pids: list[int], most: int) -> int:
        total = _deleted_bytes(pids, self.setup["scratch"][0])
        folders = list(self.setup["scratch"])
        while folders and total <= most:
            try:
                entries = broker.entries_of(folders.pop())
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                # What is nested too deeply to be measured must not be free.
                return most + 1
            for entry in entries:
                with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                    total += INODE_BYTES + entry.stat(follow_symlinks=False).st_blocks * 512
                    folders += [entry.path] * entry.is_dir(follow_symlinks=False)
        return total


def _abi() -> int:
    try:
        return call(libc.syscall, _CREATE_RULESET, 0, 0, _ASK_ABI)
    except OSError as error:
        sys.exit(f"the kernel has no Landlock ({error.strerror}), which Linux has from 5.13 on if it is enabled")


def _ruleset(abi: int, setup: Setup, readable: list[str]) -> int:
    handled = (1 << _RIGHTS[min(abi, max(_RIGHTS))]) - 1
    scoped = _SIGNALS_AND_ABSTRACT_SOCKETS if abi >= _SCOPES_SINCE else 0
    attributes = struct.pack("QQQ", handled, 0, scoped)
    ruleset = call(libc.syscall, _CREATE_RULESET, attributes, len(attributes), 0)
    on_files = _EXECUTE | _WRITE | _READ | _TRUNCATE
    rules = [
        *((path, _EXECUTE | _READ | _LIST) for path in readable),
        *((path, _WRITE | _READ) for path in _DEVICES),
        *((path, handled & ~_DEVICES_AND_SOCKETS) for path in setup["scratch"]),
        (setup["unnamed"], on_files),
    ]
    for path, rights in rules:
        try:
            descriptor = os.open(path, os.O_PATH)
        except (FileNotFoundError, PermissionError):
            continue
        possible = handled if stat.S_ISDIR(os.fstat(descriptor).st_mode) else handled & on_files
        call(libc.syscall, _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights & possible, descriptor), 0)
        os.close(descriptor)
    return ruleset


def _deleted_bytes(pids: list[int], scratch: str) -> int:
    """Files that have lost their names and are still open, and the run's own input and output."""
    device, sizes = os.stat(scratch).st_dev, {}
    for pid in pids:
        with contextlib.suppress(OSError):
            for entry in list(os.scandir(f"/proc/{pid}/fd")):
                with contextlib.suppress(OSError):
                    found = entry.stat()
                    if found.st_nlink == 0 and found.st_dev == device:
                        sizes[found.st_ino] = found.st_blocks * 512
    return sum(sizes.values())
