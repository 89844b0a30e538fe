"""What adapters do about a rollout without a reward."""

from __future__ import annotations

import math
from numbers import Real

from .._errors import ConfigError, UnscoredError
from .._log import warn
from .._records import Row


def cause_of(row: Row) -> str:
    failures = [f"{name} failed ({score.code}): {score.message}" for name, score in row.scores.items() if score.code]
    return "; ".join(failures) or "no term of its rubric applied"


def report_failure(row: Row) -> None:
    """A rollout that every term skipped is as intended, and is not reported."""
    if row.reward is None and any(score.status == "failed" for score in row.scores.values()):
        warn(f"a rollout is unscored: {cause_of(row)}")


def rewards_or_none(rows: list[Row]) -> list[float | None]:
    for row in rows:
        report_failure(row)
    return [row.reward for row in rows]


def reward_or(fallback: float | None, row: Row) -> float:
    if row.reward is not None:
        return row.reward
    if fallback is None:
        raise UnscoredError(f"a rollout is unscored, and no fallback is set: {cause_of(row)}", row)
    warn(f"an unscored rollout gets the fallback {fallback:g}: {cause_of(row)}")
    return fallback


def checked_fallback(fallback: object) -> float | None:
    if fallback is None:
        return None
    if isinstance(fallback, bool) or not isinstance(fallback, Real) or not math.isfinite(fallback):
        raise ConfigError(f"fallback must be a finite number, not {fallback!r}")
    return float(fallback)
