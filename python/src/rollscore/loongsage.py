"""Importing this module registers the reward `rollscore` with LoongSage."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Sized

from coda.reward import Reward, RewardFunction, register_reward

from ._adapters.backend import Backend
from ._adapters.unscored import cause_of, checked_fallback, report_failure
from ._records import Rollout, Row
from ._wire.encoding import writable

__all__ = ["RollscoreReward"]

_NOT_FOR_BACKEND = {"name", "group_rm", "fallback", "task"}


@register_reward("rollscore")
class RollscoreReward(RewardFunction):
    """
    The reward's configuration block chooses the server, and its `task` the rubric.
    An unscored rollout is invalid. LoongSage wants a number even then, which is `fallback`, or else 0.
    """

    def __init__(self, config: Mapping[str, object]) -> None:
        super().__init__(config)
        self._task = config.get("task")
        self._invalid_reward = checked_fallback(config.get("fallback")) or 0.0
        self._backend = Backend({key: value for key, value in config.items() if key not in _NOT_FOR_BACKEND})
        self._backend.connect()

    def __call__(
        self, messages: Sequence[object], label: object, trajectory: object = None, **kwargs: object
    ) -> Reward:
        self._backend.refuse_group_terms(self._task, "LoongSage scores one rollout at a time; set group_rm: true")
        # Later versions of LoongSage call the trajectory `context`.
        [row] = self._backend.score([self._rollout(messages, label, trajectory or kwargs.get("context"), kwargs)])
        return self._reward(row)

    async def group_rm(
        self, messages: Sequence[Sequence[object]], label: object, contexts: Sequence[object], **kwargs: object
    ) -> list[Reward]:
        """For `group_rm: true`, which scores a group in one request without blocking LoongSage's event loop."""
        given = [self._rollout(turns, label, contexts[at], kwargs) for at, turns in enumerate(messages)]
        rollouts: list[Rollout] = [
            {**one, "group": given[0]["group"] or "0", "group_size": len(given)} for one in given
        ]
        return [self._reward(row) for row in await self._backend.score_async(rollouts)]

    def _rollout(
        self, messages: Sequence[object], label: object, trajectory: object, kwargs: Mapping[str, object]
    ) -> Rollout:
        known = trajectory if isinstance(trajectory, Mapping) else {}
        masks = known.get("loss_masks")
        described = {
            "id": known.get("trajectory_id") or None,
            "group": known.get("prompt_id") or None,
            "messages": messages,
            "completion_tokens": len(masks) if isinstance(masks, Sized) and len(masks) > 0 else None,
            "max_tokens": kwargs.get("max_tokens"),
            "metadata": known.get("metadata"),
        }
        return {**writable(described), "task": self._task, "reference": label}

    def _reward(self, row: Row) -> Reward:
        if row.reward is not None:
            return Reward(final_reward=row.reward, is_correct=row.correct)
        report_failure(row)
        cause = {"rollscore_unscored": cause_of(row)}
        return Reward(final_reward=self._invalid_reward, is_valid=False, is_correct=False, extra_info=cause)
