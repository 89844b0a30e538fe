"""When to try a request again."""

from __future__ import annotations

import random
import time
from datetime import timezone
from email.utils import parsedate_to_datetime

RETRIED_STATUSES = frozenset({408, 429, 502, 503, 504})
_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 8.0
_FAILURES_UNREMARKED = 5
# Trainers seed `random` alike on every rank, and their own draws must not depend on our retries.
_jitter = random.SystemRandom()


class Attempts:
    """One request's allowance of time and retries."""

    def __init__(self, retries: int, timeout: float) -> None:
        self._retries = retries
        self._failures = 0
        self._deadline = time.monotonic() + timeout

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def is_long(self) -> bool:
        """True once, when the pauses have grown so long that silence would look like a hang."""
        return self._failures == _FAILURES_UNREMARKED < self._retries

    def pause(self, status: int | None = None, retry_after: str | None = None) -> bool:
        """Waits for the next attempt, or says that there is none. Push-back is no failure: only time bounds it."""
        backoff = min(_LONGEST_PAUSE, _FIRST_PAUSE * 2 ** min(self._failures, 10))
        if status != 429 and not (status == 503 and retry_after):
            self._failures += 1
        seconds = _seconds_in(retry_after) + backoff * _jitter.uniform(0.5, 1)
        if self._failures > self._retries or seconds >= self.seconds_left:
            return False
        time.sleep(seconds)
        return True


def _seconds_in(retry_after: str | None) -> float:
    if retry_after is None:
        return 0
    try:
        return max(0, float(retry_after))
    except ValueError:
        pass
    try:
        date = parsedate_to_datetime(retry_after)
    except (TypeError, ValueError):
        return 0
    return max(0, date.replace(tzinfo=date.tzinfo or timezone.utc).timestamp() - time.time())
