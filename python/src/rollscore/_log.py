"""Warnings, on the `rollscore` logger."""

from __future__ import annotations

import itertools
import logging
import time

_AT_FIRST = 20
_logger = logging.getLogger("rollscore")
_count = itertools.count()
_last_at = 0.0


def warn(message: str) -> None:
    """Logs the first few, and then one a second: enough to notice a new fault days into a run."""
    global _last_at
    if next(_count) < _AT_FIRST or time.monotonic() - _last_at >= 1:
        _last_at = time.monotonic()
        _logger.warning("rollscore: %s", message)
