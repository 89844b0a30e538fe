"""Reward functions for TRL's `reward_funcs`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence, Sized
from typing import TYPE_CHECKING

from ._adapters.backend import Backend, BackendOptions
from ._adapters.unscored import report_failure
from ._errors import ConfigError
from ._records import Rollout, Row
from ._wire.encoding import writable

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["AsyncReward", "Reward"]

_NOT_COLUMNS = {"trainer_state", "log_extra", "log_metric", "environments"}
# The columns that the server finds a reference in. TRL's own rewards use `solution`, which is the last resort here.
_REFERENCE_COLUMNS = {"reference", "ground_truth", "gts", "reward_model", "label", "answer"}


class _Adapter:
    def __init__(
        self,
        *,
        name: str | None = None,
        reference: str | None = None,
        task: str | None = None,
        **backend: Unpack[BackendOptions],
    ) -> None:
        """
        `name` labels TRL's metrics. `reference` names the dataset's column of references, and `task` the rubric.
        The other arguments choose the server. A local one starts now, so that a mistake shows before the model loads.
        """
        self.__name__ = name or os.path.basename(backend.get("reward") or "rollscore")
        self._reference = reference
        self._task = task
        self._backend = Backend(backend)
        self._backend.connect()

    def _rollouts(
        self,
        prompts: Sequence[object],
        completions: Sequence[object],
        completion_ids: Sequence[Sized] | None,
        arguments: Mapping[str, object],
    ) -> list[Rollout]:
        count = len(completions)
        if len(prompts) != count:
            raise ValueError(f"there are {len(prompts)} prompts for {count} completions")
        columns = {
            name: cells for name, value in arguments.items() if (cells := _column(name, value, count)) is not None
        }
        reference = self._reference_column(columns)
        rollouts: list[Rollout] = []
        for at, (prompt, completion) in enumerate(zip(prompts, completions)):
            example = {name: cells[at] for name, cells in columns.items()}
            rollout = writable({**example, "prompt": prompt, "completion": completion})
            if reference is not None:
                rollout["reference"] = columns[reference][at]
            if completion_ids is not None:
                rollout["completion_tokens"] = len(completion_ids[at])
            if self._task is not None:
                rollout["task"] = self._task
            rollouts.append(rollout)
        return rollouts

    def _reference_column(self, columns: Mapping[str, object]) -> str | None:
        if self._reference is None:
            return "solution" if "solution" in columns and not columns.keys() & _REFERENCE_COLUMNS else None
        if self._reference not in columns:
            raise ConfigError(f"the dataset has no column {self._reference!r}; it has {sorted(columns)}")
        return self._reference


class Reward(_Adapter):
    """Gives one reward for each completion, and None for one that is unscored."""

    def __call__(
        self,
        prompts: Sequence[object],
        completions: Sequence[object],
        completion_ids: Sequence[Sized] | None = None,
        **columns: object,
    ) -> list[float | None]:
        return _rewards(self._backend.score(self._rollouts(prompts, completions, completion_ids, columns)))


class AsyncReward(_Adapter):
    """`Reward` as a coroutine, which TRL runs alongside its other asynchronous reward functions."""

    async def __call__(
        self,
        prompts: Sequence[object],
        completions: Sequence[object],
        completion_ids: Sequence[Sized] | None = None,
        **columns: object,
    ) -> list[float | None]:
        return _rewards(await self._backend.score_async(self._rollouts(prompts, completions, completion_ids, columns)))


def _column(name: str, value: object, count: int) -> Sequence[object] | None:
    """An argument's cells, if it is a column of the dataset."""
    cells = value.tolist() if hasattr(value, "tolist") else value
    if name in _NOT_COLUMNS or not isinstance(cells, (list, tuple)):
        return None
    if len(cells) != count:
        raise ValueError(f"the column {name!r} has {len(cells)} values for {count} completions")
    return cells


def _rewards(rows: list[Row]) -> list[float | None]:
    for row in rows:
        report_failure(row)
    return [row.reward for row in rows]
