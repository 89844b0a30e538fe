"""The kinds of run, and the processes that each is made of."""

from __future__ import annotations

import json
import os
import random
import signal
import socket
import sys
import tempfile
import traceback
from collections.abc import Callable

from . import program, referee
from .confine import Limits, Setup, confine
from .report import Report

REQUESTS = 4
_MOST_DESCRIPTORS = 256


class Files:
    """A run's input, outputs and report. They have no names, and go when they are closed."""

    def __init__(self, folder: str) -> None:
        self._files = [tempfile.TemporaryFile(dir=folder, buffering=0) for _ in range(4)]  # noqa: SIM115
        self.input, self.output, self.errors, self.report = (file.fileno() for file in self._files)
        # Programs open /dev/stdin and /dev/stdout.
        for descriptor in (self.input, self.output, self.errors):
            os.fchmod(descriptor, 0o666)

    def __enter__(self) -> Files:
        return self

    def __exit__(self, *_: object) -> None:
        for file in self._files:
            file.close()


class Run:
    def __init__(self, setup: Setup, limits: Limits, files: Files) -> None:
        self.setup = setup
        self.limits = limits
        self.files = files
        # The first is the program's, and a second its referee's. The run ends with the last.
        self.pids: list[int] = []

    def fork(self, work: Callable[[], int], keep: list[int], standard: bool) -> None:
        """Starts a process that has only the descriptors in `keep`, and the run's standard ones if `standard`."""
        pid = os.fork()
        if pid != 0:
            self.pids.append(pid)
            return
        status = 1
        try:
            os.setsid()
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            random.seed(0)
            # The supervisor's standard input is /dev/null.
            files = (self.files.input, self.files.output, self.files.errors) if standard else (0, 0, 0)
            for target, source in enumerate(files):
                os.dup2(source, target)
            for low, high in zip([2, *sorted(keep)], [*sorted(keep), _MOST_DESCRIPTORS]):
                os.closerange(low + 1, high)
            status = work()
        except BaseException:
            traceback.print_exc()
            sys.stderr.flush()
        finally:
            os._exit(status)

    def confine(self) -> None:
        confine(self.setup, self.limits)


def _script(run: Run) -> None:
    def work() -> int:
        request: program.Script = json.loads(_request())
        with open(0, "wb", closefd=False) as standard_input:
            standard_input.write(request["input"].encode(errors="replace"))
        os.lseek(0, 0, os.SEEK_SET)
        run.confine()
        Report(run.files.report).start()
        os.close(run.files.report)
        return program.run_script(request["program"])

    run.fork(work, [REQUESTS, run.files.report], standard=True)


def _tests(run: Run) -> None:
    def serve() -> int:
        run.confine()
        return program.serve(theirs)

    def run_tests() -> int:
        sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
        request: referee.Tests = json.loads(_request())
        run.confine()
        return referee.run_tests(request, ours, Report(run.files.report))

    ours, theirs = socket.socketpair()
    with ours, theirs:
        run.fork(serve, [theirs.fileno()], standard=True)
        run.fork(run_tests, [ours.fileno(), REQUESTS, run.files.report], standard=False)


def _repository(run: Run) -> None:
    from . import repository

    def work() -> int:
        request: repository.Repository = json.loads(_request())
        return repository.test(request, run.setup["user"], run.confine, Report(run.files.report))

    run.fork(work, [REQUESTS, run.files.report], standard=True)


def _request() -> bytes:
    with open(REQUESTS, "rb") as requests:
        return requests.readline()


KINDS: dict[str, Callable[[Run], None]] = {"script": _script, "tests": _tests, "repository": _repository}
