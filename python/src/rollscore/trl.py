"""Reward functions for TRL's `reward_funcs`."""

from __future__ import annotations

import math
import os
import re
import statistics
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ._adapters.backend import Backend, BackendOptions
from ._adapters.columns import add_columns, examples_in
from ._adapters.figures import Figures, accuracy_of
from ._adapters.slices import Slice
from ._adapters.tokens import Tokenizer
from ._adapters.trl_trainer import Trainer
from ._adapters.unscored import rewards_or_none
from ._records import Rollout, Row

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["AsyncReward", "Reward"]

_NOT_COLUMNS = {"trainer_state", "log_extra", "log_metric", "environments"}


class _Adapter:
    def __init__(
        self,
        *,
        name: str | None = None,
        reference: str | None = None,
        task: str | None = None,
        metrics: Sequence[str] = (),
        tokenizer: Tokenizer | None = None,
        group_size: int | None = None,
        **backend: Unpack[BackendOptions],
    ) -> None:
        """
        `name` labels TRL's metrics, and `metrics` adds any `TERM.METRIC` to them. `reference` names the dataset's
        column of references, and `task` the rubric. `tokenizer` and `group_size` default to the trainer's.
        The other arguments choose the server. A local one starts now, so that a mistake shows before the model loads.
        """
        self.__name__ = name or os.path.basename(backend.get("reward") or "rollscore")
        self._reference = reference
        self._task = task
        self._tokenizer = tokenizer
        self._group_size = group_size
        self._calls = 0
        self._backend = Backend(backend)
        self._figures = Figures(self._backend, metrics)
        self._backend.connect()

    def _rollouts(
        self,
        prompts: Sequence[object],
        completions: Sequence[object],
        completion_ids: Sequence[Sequence[int]] | None,
        arguments: Mapping[str, object],
    ) -> list[Rollout]:
        if len(prompts) != len(completions):
            raise ValueError(f"there are {len(prompts)} prompts for {len(completions)} completions")
        trainer = Trainer(arguments, self._tokenizer)
        rollouts = examples_in(arguments, len(completions), self._reference, _NOT_COLUMNS)
        add_columns(rollouts, {"prompt": prompts, "completion": completions})
        for at, rollout in enumerate(rollouts):
            rollout.update(trainer.facts(rollout, None if completion_ids is None else completion_ids[at]))
            if self._task is not None:
                rollout["task"] = self._task
        self._calls += 1
        Slice.of(self._calls, trainer.group_size or self._group_size, trainer.args).name_groups(rollouts, self._backend)
        return list(rollouts)

    def _rewards(self, rows: list[Row], arguments: Mapping[str, object]) -> list[float | None]:
        log_metric = arguments.get("log_metric")
        if not callable(log_metric) and not self._figures.are_asked_for:
            return rewards_or_none(rows)
        figures = [
            {
                **self._figures.of(row),
                "accuracy": None if row.reward is None else accuracy_of(row),
                "unscored": float(row.reward is None),
            }
            for row in rows
        ]
        if figures and callable(log_metric):
            for name in figures[0]:
                values = [value for own in figures if (value := own[name]) is not None]
                if values or _logs_all_names():
                    log_metric(f"{self.__name__}/{name}", statistics.fmean(values) if values else math.nan)
        return rewards_or_none(rows)


class Reward(_Adapter):
    """Gives one reward for each completion, and None for one that is unscored."""

    def __call__(
        self,
        prompts: Sequence[object],
        completions: Sequence[object],
        completion_ids: Sequence[Sequence[int]] | None = None,
        **columns: object,
    ) -> list[float | None]:
        rollouts = self._rollouts(prompts, completions, completion_ids, columns)
        return self._rewards(self._backend.score(rollouts), columns)


class AsyncReward(_Adapter):
    """`Reward` as a coroutine, which TRL runs alongside its other asynchronous reward functions."""

    async def __call__(
        self,
        prompts: Sequence[object],
        completions: Sequence[object],
        completion_ids: Sequence[Sequence[int]] | None = None,
        **columns: object,
    ) -> list[float | None]:
        await self._backend.learn_rubrics()
        rollouts = self._rollouts(prompts, completions, completion_ids, columns)
        return self._rewards(await self._backend.score_async(rollouts), columns)


def _logs_all_names() -> bool:
    """Before 1.20, TRL may hang unless every process logs the same names."""
    version = re.findall(r"\d+", getattr(sys.modules.get("trl"), "__version__", "0"))
    return int(os.environ.get("WORLD_SIZE", 1)) > 1 and [*map(int, version[:2])] < [1, 20]
