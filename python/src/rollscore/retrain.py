"""Reward functions for retrain's `[reward] type = "custom"`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._adapters.backend import Backend, BackendOptions
from ._adapters.unscored import checked_fallback, reward_or

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Reward", "score"]


class Reward:
    """retrain passes no settings, so give them here, in a module of your own: `score = Reward(reward="math")`."""

    def __init__(
        self, *, fallback: float | None = None, task: str | None = None, **backend: Unpack[BackendOptions]
    ) -> None:
        """An unscored rollout raises unless `fallback` is given. `task` selects the rubric, and the rest the server."""
        self._fallback = checked_fallback(fallback)
        self._task = task
        self._backend = Backend(backend)
        self._backend.connect()

    def __call__(self, response: str, reference: object) -> float:
        self._backend.refuse_group_terms(self._task, "retrain scores one rollout at a time, and names no group")
        [row] = self._backend.score([{"completion": response, "reference": reference, "task": self._task}])
        return reward_or(self._fallback, row)


def score(response: str, reference: object) -> float:
    """Scores on the server at ROLLSCORE_URL."""
    return Reward()(response, reference)
