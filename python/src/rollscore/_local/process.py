"""A server process that cannot outlive this one."""

from __future__ import annotations

import atexit
import os
import signal
import subprocess
import sys
import threading
from collections import deque
from contextlib import suppress
from typing import IO

from .._errors import StartupError

# Longer than the server allows itself after its standard input closes.
_STOP_SECONDS = 7.0
_running: set[ServerProcess] = set()


class ServerProcess:
    """The server stops when the pipe to its standard input closes, which the system does even after `kill -9`."""

    def __init__(self, words: list[str], env: dict[str, str], timeout: float) -> None:
        self.url = ""
        self._owner = os.getpid()
        self._last_lines: deque[str] = deque(maxlen=50)
        self._settled = threading.Event()
        # The pipe is registered before the process starts, since another thread may fork meanwhile.
        server_end, own_end = os.pipe()
        self._lifeline = os.fdopen(own_end, "wb", buffering=0)
        _running.add(self)
        try:
            # In a session of its own it misses Ctrl-C, which a notebook or a trainer saving its state survives.
            self._process = subprocess.Popen(
                words,
                env=env,
                stdin=server_end,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            self.cut_lifeline()
            raise StartupError(f"cannot run {words[0]}: {error.strerror}") from None
        finally:
            os.close(server_end)
        self._readers = [
            threading.Thread(target=self._forward, args=(pipe,), name="rollscore-log", daemon=True)
            for pipe in (self._process.stdout, self._process.stderr)
        ]
        for reader in self._readers:
            reader.start()
        self._await_listening(timeout)

    @property
    def pid(self) -> int:
        return self._process.pid

    def stop(self, patience: float = _STOP_SECONDS) -> None:
        if os.getpid() != self._owner:
            return
        self.cut_lifeline()
        try:
            self._process.wait(patience)
        except subprocess.TimeoutExpired:
            if sys.platform != "win32":
                with suppress(OSError):
                    os.killpg(self.pid, signal.SIGKILL)
            self._process.kill()
            self._process.wait()
        # Bounded, because a process that a reward started may still hold the pipe.
        for reader in self._readers:
            reader.join(0.5)

    def cut_lifeline(self) -> None:
        self._lifeline.close()
        _running.discard(self)

    def _await_listening(self, timeout: float) -> None:
        in_time = False
        try:
            in_time = self._settled.wait(timeout)
        finally:
            failed = not (in_time and self.url)
            if failed:
                self.stop(_STOP_SECONDS if in_time else 0)
        if failed:
            what = f"exited with status {self._process.returncode}" if in_time else f"did not start in {timeout:g} s"
            raise StartupError(f"rollscore {what}\n{''.join(self._last_lines)}".rstrip())

    def _forward(self, pipe: IO[bytes]) -> None:
        """Always reads on, because a full pipe would stall the server."""
        has_address = pipe is self._process.stdout
        with pipe:
            for raw in pipe:
                line = raw.decode(errors="replace")
                # The server prints only its address there, but a script that wraps it may print more.
                if has_address and not self.url and line.startswith("http://"):
                    self.url = line.strip()
                    self._settled.set()
                    continue
                self._last_lines.append(line)
                with suppress(Exception):
                    sys.stderr.write(line)
                    sys.stderr.flush()
        if has_address:
            self._settled.set()


def _stop_all() -> None:
    for process in list(_running):
        process.stop()


def _disown_all() -> None:
    """A forked child's copy of the pipe would keep the server alive after its owner."""
    for process in list(_running):
        process.cut_lifeline()


atexit.register(_stop_all)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_all)
