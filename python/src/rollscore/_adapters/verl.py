"""The reward functions of `rollscore.verl`."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Mapping
from typing import Union

from .._records import Rollout, Row
from .._wire.encoding import writable
from .backend import BACKEND_KEYS, Backend
from .figures import Figures, accuracy_of
from .unscored import checked_fallback, reward_or

_OWN_KEYS = {"fallback", "metrics"}
# What the managers add to a call by themselves.
_MANAGER_KEYS = {"reward_router_address", "reward_model_tokenizer", "max_resp_len", "overlong_buffer_cfg"}
_NO_GROUPS = "verl does not tell compute_score its groups; use the manager rollscore.verl.RewardManager"


class Result(dict[str, Union[float, str]]):
    """The `prime` manager reads anything but a number as `result[0]`, and zeroes the whole batch if that fails."""

    def __missing__(self, key: object) -> float | str:
        if key != 0:
            raise KeyError(key)
        return self["score"]


def compute_score(
    data_source: object, solution_str: str, ground_truth: object, extra_info: object = None, **reward_kwargs: object
) -> Result:
    """
    Returns `score`, `acc`, `pred`, `unscored`, each term, and each `TERM.METRIC` listed in `metrics`.
    An unscored rollout raises unless `fallback` is given. The other `reward_kwargs` choose the server.
    """
    return compute_score_batch([data_source], [solution_str], [ground_truth], [extra_info], **reward_kwargs)[0]


def compute_reward(
    data_source: object, solution_str: str, ground_truth: object, extra_info: object = None, **reward_kwargs: object
) -> float:
    """`compute_score` as a bare number, for siiRL's `parallel` manager."""
    return float(compute_score(data_source, solution_str, ground_truth, extra_info, **reward_kwargs)["score"])


async def compute_score_async(
    data_source: object, solution_str: str, ground_truth: object, extra_info: object = None, **reward_kwargs: object
) -> Result:
    """`compute_score` for verl's reward loop, where calls that wait at the same moment share a request."""
    call = _Call(reward_kwargs)
    await call.backend.learn_rubrics(data_source)
    call.backend.refuse_group_terms(data_source, _NO_GROUPS)
    [row] = await call.backend.score_async([_rollout(data_source, solution_str, ground_truth, extra_info)])
    return call.result(row)


def compute_score_batch(
    data_sources: Collection[object],
    solution_strs: Collection[str],
    ground_truths: Collection[object],
    extra_infos: Collection[object] | None = None,
    **reward_kwargs: object,
) -> list[Result]:
    """`compute_score` for the `batch` manager."""
    call = _Call(reward_kwargs)
    infos = [None] * len(solution_strs) if extra_infos is None else extra_infos
    lengths = [len(column) for column in (data_sources, solution_strs, ground_truths, infos)]
    if len(set(lengths)) > 1:
        raise ValueError(f"the batch's columns differ in length: {lengths}")
    for task in set(data_sources):
        call.backend.refuse_group_terms(task, _NO_GROUPS)
    rollouts = list(map(_rollout, data_sources, solution_strs, ground_truths, infos))
    return [call.result(row) for row in call.backend.score(rollouts)]


class _Call:
    def __init__(self, reward_kwargs: Mapping[str, object]) -> None:
        if unknown := reward_kwargs.keys() - BACKEND_KEYS - _OWN_KEYS - _MANAGER_KEYS:
            # Not an error, since a newer verl may pass more.
            message = f"rollscore ignores the reward_kwargs {sorted(unknown)}; a reward's own go under options"
            warnings.warn(message, stacklevel=1)
        self._fallback = checked_fallback(reward_kwargs.get("fallback"))
        self.backend = Backend({key: reward_kwargs[key] for key in reward_kwargs.keys() & BACKEND_KEYS})
        self._figures = Figures(self.backend, reward_kwargs.get("metrics"))

    def result(self, row: Row) -> Result:
        return Result(keys_of(row, self._figures, self._fallback))


def keys_of(row: Row, figures: Figures, fallback: float | None) -> dict[str, float | str]:
    """The keys never depend on the row, because verl takes its columns from the first."""
    return {
        **figures.as_numbers(row),
        "score": reward_or(fallback, row),
        "acc": accuracy_of(row),
        "pred": next(iter(row.scores.values())).answer or "",
        "unscored": float(row.reward is None),
    }


def _rollout(task: object, completion: str, reference: object, metadata: object) -> Rollout:
    return {"task": task, "completion": completion, "reference": reference, **writable({"metadata": metadata})}
