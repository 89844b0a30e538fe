"""What differs between the sandboxes: how a run's processes are confined, found and killed."""

from __future__ import annotations

import contextlib
import os
import signal

from .confine import Limits, Setup, hide_memory

# What the kernel holds for a file, however small.
INODE_BYTES = 1024


class Enclosure:
    """By itself it confines nothing, as `unsafe_no_sandbox` asks. `leaders` are a run's first processes."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    def unnamed_file(self) -> int:
        import tempfile

        with tempfile.TemporaryFile(dir=self.setup["unnamed"], buffering=0) as file:
            return os.dup(file.fileno())

    def kept_descriptors(self) -> list[int]:
        """Those that `confine` needs, and closes."""
        return []

    def confine(self, secret: bool) -> None:
        """A process that is `secret` holds what a program must not read. The meter must see into any other."""

    def most_processes(self, limits: Limits) -> int | None:
        """For the kernel's own limit."""
        return None

    def processes(self, leaders: list[int]) -> list[int]:
        return leaders

    def kill(self, leaders: list[int]) -> None:
        kill_all([*leaders, *(-pid for pid in leaders)])

    def stored_bytes(self, pids: list[int], most: int) -> int:
        """The scratch space that is in use. Past `most`, it need not be exact."""
        return 0


class Namespace(Enclosure):
    """Inside bubblewrap, where the supervisor is the first process and all others are its run's."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        for folder in setup["scratch"]:
            os.chmod(folder, 0o1777)
        kernel = [int(part) for part in os.uname().release.replace("-", ".").split(".")[:2] if part.isdigit()]
        # Older kernels count all of a user's processes on the machine, so a result would depend on the load.
        self._counts_own_processes = kernel >= [5, 14]

    def unnamed_file(self) -> int:
        descriptor = os.open(self.setup["unnamed"], os.O_TMPFILE | os.O_RDWR)
        # Programs open /dev/stdin and /dev/stdout, perhaps as another user.
        os.fchmod(descriptor, 0o777)
        return descriptor

    def confine(self, secret: bool) -> None:
        user = self.setup["user"]
        if user is not None:
            os.setgroups([])
            os.setgid(user)
            os.setuid(user)
        hide_memory(secret)

    def most_processes(self, limits: Limits) -> int | None:
        # Room to pass the limit, so that the meter sees a flood for what it is.
        return limits["processes"] + 4 if self._counts_own_processes else None

    def processes(self, leaders: list[int]) -> list[int]:
        return [pid for pid in all_processes() if pid != 1]

    def kill(self, leaders: list[int]) -> None:
        kill_all([-1])

    def stored_bytes(self, pids: list[int], most: int) -> int:
        return sum(
            (usage.f_blocks - usage.f_bfree) * usage.f_frsize + (usage.f_files - usage.f_ffree) * INODE_BYTES
            for usage in map(os.statvfs, self.setup["scratch"])
        )


def all_processes() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def group_of(pid: int) -> int | None:
    try:
        return os.getpgid(pid)
    except OSError:
        return None


def kill_all(targets: list[int]) -> None:
    for target in targets:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(target, signal.SIGKILL)


def traces(folders: list[str]) -> list[object]:
    """Whatever is done to a folder or its entries changes this."""
    return [(os.stat(folder).st_ctime_ns, os.listdir(folder)) for folder in folders]
