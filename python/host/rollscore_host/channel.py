"""The descriptors that rollscore talks on. Nothing that a reward prints can reach them."""

from __future__ import annotations

import json
import os
from collections import deque
from decimal import Decimal

from .rollout import Payload

REQUESTS, REPLIES, REPLY_FILE = 3, 4, 5

Call = tuple[int, int, float, list[Payload]]

_decode = json.JSONDecoder().raw_decode

forked = False
os.register_at_fork(after_in_child=lambda: globals().update(forked=True))


def leave_if_forked(error: BaseException | None = None) -> None:
    """A child that a reward forked must end when it returns from the reward, and not go on as a second host."""
    if forked:
        status = error.code if isinstance(error, SystemExit) else error
        os._exit(status if isinstance(status, int) else int(status is not None))


class Requests:
    def __init__(self) -> None:
        self.lines: deque[str] = deque()
        self._partial: list[bytes] = []

    def read(self) -> bool:
        """Adds the lines that have come, and tells whether there may be more."""
        data = os.read(REQUESTS, 1 << 18)
        whole, newline, rest = data.rpartition(b"\n")
        if newline:
            self.lines.extend(map(bytes.decode, b"".join([*self._partial, whole]).split(b"\n")))
            self._partial.clear()
        self._partial.append(rest)
        return bool(data)

    def batch(self) -> list[str]:
        """The lines up to an empty one, or none at the end. Nothing is sent after a batch until it is answered."""
        while not self.lines or self.lines[-1]:
            if not self.read():
                return []
        lines = list(self.lines)[:-1]
        self.lines.clear()
        return lines

    def line(self) -> str | None:
        while not self.lines:
            if not self.read():
                return None
        return self.lines.popleft()


def parse_call(line: str) -> Call:
    try:
        call: Call = _decode(line)[0]
    except ValueError:
        # int() refuses thousands of digits.
        call = json.loads(line, parse_int=lambda digits: int(Decimal(digits)))
    return call


def format_reply(call_id: int, seconds: float, results: str) -> str:
    return f"[{call_id},{int(seconds * 1e6)}e-3,{results}]"


def reply(line: str) -> None:
    data = memoryview(f"{line}\n".encode())
    while data:
        data = data[os.write(REPLIES, data) :]
