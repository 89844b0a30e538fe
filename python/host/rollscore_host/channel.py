"""The descriptors that rollscore talks on. Nothing that a reward prints can reach them."""

from __future__ import annotations

import json
import os
from collections import deque
from decimal import Decimal

from .rollout import Payload

REQUESTS, REPLIES, JOURNAL = 3, 4, 5

Call = tuple[int, int, float, list[Payload]]

_decode = json.JSONDecoder().raw_decode


class Requests:
    def __init__(self) -> None:
        self.lines: deque[str] = deque()
        self._partial: list[bytes] = []

    def read(self) -> bool:
        """Adds the lines that have come, and tells whether there may be more."""
        data = os.read(REQUESTS, 1 << 18)
        whole, newline, rest = data.rpartition(b"\n")
        if newline:
            self.lines.extend(b"".join([*self._partial, whole]).decode().split("\n"))
            self._partial.clear()
        self._partial.append(rest)
        return bool(data)

    def line(self) -> str | None:
        while not self.lines:
            if not self.read():
                return None
        return self.lines.popleft()


def parse_call(line: str) -> Call:
    call: Call
    try:
        call = _decode(line)[0]
    except ValueError:
        # int() refuses thousands of digits.
        call = json.loads(line, parse_int=lambda digits: int(Decimal(digits)))
    return call


def format_reply(call_id: int, seconds: float, results: str) -> str:
    return f"[{call_id},{seconds * 1000:.3f},{results}]"


def reply(line: str) -> None:
    data = memoryview(f"{line}\n".encode())
    while data:
        data = data[os.write(REPLIES, data) :]
