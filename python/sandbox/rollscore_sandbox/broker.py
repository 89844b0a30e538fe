"""The supervisor's parent under Landlock. It decides the system calls that neither Landlock nor a filter can judge, and
leaves nothing behind when the supervisor ends, however that ends.

It never lets a call go on after reading its memory, which could change meanwhile. It makes such calls itself.
"""

from __future__ import annotations

import contextlib
import ctypes
import errno
import fcntl
import os
import select
import socket
import stat
import struct
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple, NoReturn

from .confine import Setup, call, libc
from .enclosure import all_processes, group_of, kill_all

_PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 36, 38
_SET_FILTER, _NEW_LISTENER = 1, 8
_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_NOTICE = struct.Struct("QIIiIQ6Q")
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_MOST_PATH = 4096
_ROLLSCORES_DESCRIPTORS = (3, 4)
# On x86-64, and on AArch64. The same calls are listed in src/sandbox/seccomp.ts.
_COLUMN = int(os.uname().machine != "x86_64")
_SECCOMP = (317, 277)[_COLUMN]


class _Call(NamedTuple):
    thread: int
    arguments: tuple[int, ...]

    def integer(self, index: int) -> int:
        return ctypes.c_int(self.arguments[index]).value

    def memory(self, index: int, length: int) -> bytes:
        with open(f"/proc/{self.thread}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), length, self.arguments[index])

    def path(self, index: int) -> str:
        return os.fsdecode(self.memory(index, _MOST_PATH).partition(b"\0")[0]) if self.arguments[index] else ""


def fork_supervisor(program: bytes, setup: Setup) -> None:
    """Returns in the child, which is under the filter."""
    ours, theirs = socket.socketpair()
    call(libc.prctl, _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    supervisor = os.fork()
    if supervisor != 0:
        theirs.close()
        for descriptor in _ROLLSCORES_DESCRIPTORS:
            os.close(descriptor)
        _Broker(supervisor, setup).serve(ours)
    ours.close()
    call(libc.prctl, _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    call(libc.prctl, _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    instructions = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(instructions))
    try:
        listener = call(libc.syscall, _SECCOMP, _SET_FILTER, _NEW_LISTENER, header)
    except OSError as error:
        sys.exit(f"the kernel refuses a seccomp filter with a listener ({error.strerror})")
    socket.send_fds(theirs, [b"\0"], [listener])
    os.close(listener)
    # It stays open, and so tells the broker when this process ends.
    theirs.detach()


def entries_of(folder: str) -> list[os.DirEntry[str]]:
    """A program can close a folder to its own user. Opening it again by descriptor follows no link that it plants."""
    if not os.access(folder, os.R_OK | os.X_OK):
        with _opened(folder, os.O_DIRECTORY | os.O_NOFOLLOW) as path:
            os.chmod(path, stat.S_IMODE(os.stat(path).st_mode) | stat.S_IRWXU)
    with os.scandir(folder) as entries:
        return list(entries)


class _Broker:
    def __init__(self, supervisor: int, setup: Setup) -> None:
        self._supervisor = supervisor
        self._setup = setup
        self._own_group = os.getpgrp()
        # Each gives the call's result, or None to let the kernel make it.
        handlers: dict[tuple[int, int], Callable[[_Call], int | None]] = {
            (112, 157): self._new_group,  # setsid
            (90, -1): lambda made: self._chmod(made, _AT_FDCWD, made.path(0), 1),
            (91, 52): lambda made: self._chmod(made, made.integer(0), "", 1),  # fchmod
            (268, 53): lambda made: self._chmod(made, made.integer(0), made.path(1), 2),  # fchmodat
            (280, 88): self._utimensat,
            (76, 45): self._truncate,
            **dict.fromkeys([(62, 129), (200, 130), (234, 131), (129, 138), (297, 240)], self._signal),
        }
        self._handlers = {numbers[_COLUMN]: handler for numbers, handler in handlers.items()}

    def serve(self, lifeline: socket.socket) -> NoReturn:
        try:
            _, listeners, _, _ = socket.recv_fds(lifeline, 1, 1)
            while listeners and lifeline.fileno() not in select.select([lifeline.fileno(), *listeners], [], [])[0]:
                # The caller may have been killed meanwhile.
                with contextlib.suppress(FileNotFoundError):
                    self._answer(listeners[0])
        finally:
            self._clean_up()
            os._exit(1)

    def _answer(self, listener: int) -> None:
        notice = bytearray(_NOTICE.size)
        # A call that was withdrawn leaves nothing to receive, and the listener also wakes when no process is left.
        poller = select.poll()
        poller.register(listener, select.POLLIN)
        if not any(events & select.POLLIN for _, events in poller.poll(0)):
            return
        fcntl.ioctl(listener, _RECEIVE, notice)
        identity, thread, _, number, _, _, *arguments = _NOTICE.unpack(notice)
        try:
            result = self._handlers[number](_Call(thread, tuple(arguments)))
            reply = (result or 0, 0, int(result is None))
        except (OSError, OverflowError, ValueError) as error:
            reply = (0, -(getattr(error, "errno", None) or errno.EINVAL), 0)
        fcntl.ioctl(listener, _SEND, struct.pack("QqiI", identity, *reply))

    def _new_group(self, made: _Call) -> int | None:
        """Only a process that the supervisor has just forked gets one. Any other is told that it has."""
        return None if group_of(made.thread) == self._own_group else made.thread

    def _signal(self, made: _Call) -> None:
        target, group = made.integer(0), group_of(made.thread)
        is_own = target == 0 or (target != -1 and (group_of(target) if target > 0 else -target) == group)
        if not is_own and made.thread != self._supervisor:
            raise OSError(errno.EPERM if target < 0 or group_of(target) is not None else errno.ESRCH, "")

    def _chmod(self, made: _Call, folder: int, name: str, mode_at: int) -> int:
        with self._in_scratch(made, folder, name) as path:
            os.chmod(path, made.integer(mode_at) & 0o1777)
        return 0

    def _utimensat(self, made: _Call) -> int:
        times = made.memory(2, 32).ljust(32, b"\xff") if made.arguments[2] else None
        flags = os.O_NOFOLLOW if made.integer(3) & _AT_SYMLINK_NOFOLLOW else 0
        with self._in_scratch(made, made.integer(0), made.path(1), flags) as path:
            return call(libc.utimensat, _AT_FDCWD, os.fsencode(path), times, 0)

    def _truncate(self, made: _Call) -> int:
        with self._in_scratch(made, _AT_FDCWD, made.path(0)) as path:
            os.truncate(path, made.arguments[1])
        return 0

    @contextlib.contextmanager
    def _in_scratch(self, made: _Call, folder: int, name: str, flags: int = 0) -> Iterator[str]:
        """A path to the very file that the caller means, once that is known to be in the scratch space."""
        own = f"/proc/{made.thread}"
        start = f"{own}/cwd" if folder == _AT_FDCWD else f"{own}/fd/{folder}"
        wanted = os.path.join(start, name.replace("/proc/self/", f"{own}/", 1)) if name else start
        with _opened(wanted, flags if name else 0) as path:
            if not any(f"{os.readlink(path)}/".startswith(f"{scratch}/") for scratch in self._setup["scratch"]):
                raise PermissionError(errno.EPERM, "")
            yield path

    def _clean_up(self) -> None:
        """What the supervisor left running has become this process's."""
        kill_all([self._supervisor])
        os.waitpid(self._supervisor, 0)
        with contextlib.suppress(ChildProcessError):
            while True:
                children = list(filter(_is_child, all_processes()))
                groups = {group for pid in children if (group := group_of(pid)) and group != self._own_group}
                kill_all([*(-group for group in groups), *children])
                os.wait()
        # Not before the supervisor is forked, where each module makes every run dearer.
        import shutil

        root = os.path.dirname(self._setup["unnamed"])
        for folder, inner, _ in os.walk(root):
            for path in (os.path.join(folder, name) for name in inner):
                with contextlib.suppress(OSError), _opened(path, os.O_DIRECTORY | os.O_NOFOLLOW) as found:
                    os.chmod(found, stat.S_IRWXU)
        shutil.rmtree(root, ignore_errors=True)


@contextlib.contextmanager
def _opened(path: str, flags: int) -> Iterator[str]:
    descriptor = os.open(path, os.O_PATH | flags)
    try:
        yield f"/proc/self/fd/{descriptor}"
    finally:
        os.close(descriptor)


def _is_child(pid: int) -> bool:
    try:
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True
