"""The kinds of run, and the processes that each is made of."""

from __future__ import annotations

import binascii
import gc
import json
import os
import signal
import sys
import traceback
from collections.abc import Callable
from typing import NamedTuple, TypedDict

from . import program, streams
from .confine import Limits, apply_limits, fork, raise_stack, resource_limits
from .enclosure import Enclosure
from .report import Report

REQUESTS = 4
_MOST_DESCRIPTORS = 256


class Script(TypedDict):
    """See src/sandbox/protocol.ts."""

    program: str
    context: list[str]
    inputs: list[str]
    arguments: list[str]
    named_streams: bool


class Files(NamedTuple):
    """A run's own. They have no names, and go when they are closed."""

    input: int
    output: int
    errors: int
    report: int


class Run:
    def __init__(self, enclosure: Enclosure, limits: Limits) -> None:
        self.enclosure = enclosure
        self.limits = limits
        self.files = Files(*(enclosure.unnamed_file() for _ in Files._fields))
        self._resource_limits = resource_limits(limits, enclosure.most_processes(limits))
        # The first is the program's, and a second its referee's. The run ends with the last.
        self.pids: list[int] = []

    def fork(self, work: Callable[[], int], keep: list[int], standard: bool) -> None:
        """Starts a process that has only the descriptors in `keep`, and the run's standard ones if `standard`."""
        kept = sorted([*keep, *self.enclosure.kept_descriptors()])
        gaps = list(zip([2, *kept], [*kept, _MOST_DESCRIPTORS]))
        pid = fork()
        if pid != 0:
            self.pids.append(pid)
            return
        status = 1
        try:
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            os.setsid()
            # The supervisor's standard input is /dev/null.
            for target, source in enumerate(self.files[:3] if standard else (0, 0, 0)):
                os.dup2(source, target)
            for low, high in gaps:
                os.closerange(low + 1, high)
            status = work()
        except BaseException:
            traceback.print_exc()
            sys.stderr.flush()
        finally:
            os._exit(status)

    def confine(self, secret: bool = False) -> None:
        self.enclosure.confine(secret)
        apply_limits(self._resource_limits)

    def file_of(self, content: bytes) -> str:
        """The path of a file that only this process has."""
        writing = self.enclosure.unnamed_file()
        streams.fill(writing, content)
        # A file that is open for writing cannot be executed.
        reading = os.open(f"/dev/fd/{writing}", os.O_RDONLY)
        os.close(writing)
        os.set_inheritable(reading, True)
        return f"/dev/fd/{reading}"


def _script(run: Run) -> None:
    def work() -> int:
        request: Script = json.loads(_request())
        arguments = [run.file_of(text.encode(errors="replace")) for text in request["arguments"]]
        _begin(run, request)
        return _run_each(run, request, program.script(request["program"], request["context"], arguments))

    run.fork(work, [REQUESTS, run.files.report], standard=True)


def _executable(run: Run) -> None:
    def work() -> int:
        request: Script = json.loads(_request())
        path = run.file_of(binascii.a2b_base64(request["program"]))
        _begin(run, request)
        if not os.access(path, os.X_OK):
            Report(run.files.report).add("unavailable", "the temporary folder is mounted noexec; set TMPDIR to another")
        # As contest graders allow.
        raise_stack(run.limits["memory"])
        # Python ignores these, and a program would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        return _run_each(run, request, lambda: os.execv(path, ["program"]))

    run.fork(work, [REQUESTS, run.files.report], standard=True)


def _begin(run: Run, request: Script) -> None:
    run.confine()
    if request["named_streams"]:
        os.symlink("/dev/stdin", "input.txt")
        os.symlink("/dev/stdout", "output.txt")
    Report(run.files.report).start()


def _run_each(run: Run, request: Script, start: Callable[[], int]) -> int:
    inputs = [text.encode(errors="replace") for text in request["inputs"]]
    gc.freeze()
    return streams.run_each(start, inputs, run.files.report, run.limits, run.enclosure.setup["scratch"])


def _tests(run: Run) -> None:
    # Each module makes every fork dearer, so a sandbox that runs only scripts does without these.
    import socket

    from . import callee, referee

    def serve() -> int:
        run.confine()
        return callee.serve(theirs)

    def run_tests() -> int:
        sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
        request: referee.Tests = json.loads(_request())
        run.confine(secret=True)
        return referee.run_tests(request, ours, Report(run.files.report))

    ours, theirs = socket.socketpair()
    with ours, theirs:
        run.fork(serve, [theirs.fileno()], standard=True)
        run.fork(run_tests, [ours.fileno(), REQUESTS, run.files.report], standard=False)


def _repository(run: Run) -> None:
    from . import repository

    def work() -> int:
        request: repository.Repository = json.loads(_request())
        return repository.test(request, run.enclosure.setup, lambda: run.confine(secret=True), Report(run.files.report))

    run.fork(work, [REQUESTS, run.files.report], standard=True)


def _request() -> str:
    parts = [os.read(REQUESTS, 2**16)]
    while parts[-1] and not parts[-1].endswith(b"\n"):
        parts.append(os.read(REQUESTS, 2**20))
    os.close(REQUESTS)
    return b"".join(parts).decode()


KINDS: dict[str, Callable[[Run], None]] = {
    "script": _script,
    "executable": _executable,
    "tests": _tests,
    "repository": _repository,
}
