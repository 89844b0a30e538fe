"""Reward functions for slime's `--custom-rm-path`, with or without `--group-rm`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Union

from ._adapters.backend import Backend, BackendOptions
from ._adapters.figures import Figures, accuracy_of
from ._adapters.gatherer import Gatherer
from ._adapters.unscored import checked_fallback, reward_or
from ._records import Rollout, Row
from ._wire.encoding import writable

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Reward", "reward"]

Result = Union[float, dict[str, float], list["Result"]]

# slime keeps a stop string in the text, so none was removed.
_ENDINGS: dict[object, Rollout] = {
    "completed": {"finish_reason": "stop", "stop_reason": None},
    "truncated": {"finish_reason": "length"},
    "aborted": {"finish_reason": "abort"},
}


class Reward:
    """For settings in a module of your own: `reward = Reward(reward="math")`."""

    def __init__(
        self,
        *,
        fallback: float | None = None,
        task: str | None = None,
        metrics: Sequence[str] = (),
        **backend: Unpack[BackendOptions],
    ) -> None:
        """An unscored rollout raises unless `fallback` is given. `task` selects the rubric, and the rest the server."""
        self._fallback = checked_fallback(fallback)
        self._task = task
        self._backend = Backend(backend)
        self._figures = Figures(self._backend, metrics)

    async def __call__(self, args: object, samples: object, **_: object) -> Result:
        """`samples` is one sample, a group, or the pieces of one rollout. The result has the same shape."""
        flat = _flattened(samples)
        rollouts = [self._rollout(sample) for sample in flat]
        if not rollouts:
            return []
        task = rollouts[0]["task"]
        await self._backend.learn_rubrics(task)
        if isinstance(samples, list) and getattr(args, "group_rm", False):
            whole = {"group": rollouts[0]["group"] or 0, "group_size": len(rollouts)}
            rows = await self._backend.score_async([{**rollout, **whole} for rollout in rollouts])
        elif self._backend.group_terms(task):
            rows = await self._with_its_group(args, flat, rollouts)
        else:
            rows = await self._backend.score_async(rollouts)
        results = {id(sample): self._result(args, row) for sample, row in zip(flat, rows)}
        return _in_shape(samples, results)

    async def _with_its_group(self, args: object, samples: list[object], rollouts: list[Rollout]) -> list[Row]:
        rollout, size = rollouts[0], getattr(args, "n_samples_per_prompt", None)
        if rollout["group"] is None and getattr(args, "eval_interval", None):
            # slime forms no groups to evaluate.
            return await self._backend.score_async([{**one, "group": 0, "group_size": 1} for one in rollouts])
        oversamples = (getattr(args, "over_sampling_batch_size", 0) or 0) > getattr(args, "rollout_batch_size", 0)
        if oversamples or getattr(args, "dynamic_sampling_filter_path", None):
            self._backend.refuse_group_terms(rollout["task"], "slime will abort parts of groups; add --group-rm")
        if len(rollouts) > 1 or rollout["group"] is None or size is None:
            self._backend.refuse_group_terms(rollout["task"], "slime has not named this one's; add --group-rm")
        return [await Gatherer(self._backend).score(rollout, size or 1, getattr(samples[0], "index", 0) or 0)]

    def _rollout(self, sample: object) -> Rollout:
        prompt, response, label, metadata, status = (
            getattr(sample, name, None) for name in ("prompt", "response", "label", "metadata", "status")
        )
        known = metadata if isinstance(metadata, Mapping) else {}
        return {
            **writable({"prompt": prompt, "metadata": metadata}),
            "task": self._task or next(filter(_is_name, map(known.get, ("task", "data_source"))), None),
            "group": getattr(sample, "group_index", None),
            "completion_with_special_tokens": response,
            "reference": label,
            "completion_tokens": getattr(sample, "response_length", None),
            **_ENDINGS.get(getattr(status, "value", status), {}),
        }

    def _result(self, args: object, row: Row) -> Result:
        """With `--reward-key`, slime keeps a dict, which its filters and logging functions can read."""
        value, figures = reward_or(self._fallback, row), self._figures.as_numbers(row)
        keys = [key for name in ("reward_key", "eval_reward_key") if (key := getattr(args, name, None))]
        if not keys:
            return value
        others = {**figures, "acc": accuracy_of(row), "unscored": float(row.reward is None)}
        return {**dict.fromkeys(keys, value), **others, keys[0]: value}


async def reward(args: object, samples: object, **_: object) -> Result:
    """Takes its settings from the key `rollscore` of `--custom-config-path`, or scores at ROLLSCORE_URL."""
    return await Reward(**getattr(args, "rollscore", {}))(args, samples)


def _is_name(task: object) -> bool:
    """An agent's metadata may hold its whole assignment under that key."""
    return isinstance(task, str) and re.fullmatch(r"\S{1,200}", task) is not None


def _flattened(samples: object) -> list[object]:
    return [sample for part in samples for sample in _flattened(part)] if isinstance(samples, list) else [samples]


def _in_shape(samples: object, results: Mapping[int, Result]) -> Result:
    return [_in_shape(part, results) for part in samples] if isinstance(samples, list) else results[id(samples)]
