from __future__ import annotations

import json
import os

MOST_DETAIL = 400


class Report:
    """What a run has found, a line at a time. No process that runs a model's code holds it."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def start(self) -> None:
        """Until this, a failure is the sandbox's."""
        os.write(self._descriptor, b'["started", ""]\n')

    def add(self, outcome: str, detail: str = "") -> None:
        os.write(self._descriptor, f"{json.dumps([outcome, clip(detail, MOST_DETAIL)])}\n".encode())


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"
