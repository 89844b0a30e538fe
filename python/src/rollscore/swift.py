"""A reward class for ms-swift's `--reward_funcs`."""

from __future__ import annotations

import importlib
from collections.abc import Mapping, Sequence
from functools import partialmethod
from typing import TYPE_CHECKING, cast

from ._adapters.backend import Backend, BackendOptions
from ._adapters.columns import examples_in
from ._adapters.slices import Slice
from ._adapters.unscored import rewards_or_none
from ._records import Rollout

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Reward", "register"]

_NOT_COLUMNS = {"trainer_state", "trajectory_inputs", "response_token_ids", "rollout_infos"}


class Reward:
    """Gives one reward for each completion, and None for one that is unscored."""

    def __init__(
        self,
        args: object = None,
        *,
        reference: str | None = None,
        task: str | None = None,
        **backend: Unpack[BackendOptions],
    ) -> None:
        """`reference` names the dataset's column of references, and `task` the rubric. The rest choose the server."""
        self._args = args
        self._reference = reference
        self._task = task
        self._calls = 0
        self._backend = Backend(backend)
        self._backend.connect()

    def __call__(self, completions: Sequence[object], **columns: object) -> list[float | None]:
        rollouts = examples_in(columns, len(completions), self._reference, _NOT_COLUMNS)
        ids = cast("Sequence[Sequence[object] | None]", columns.get("response_token_ids") or [None] * len(rollouts))
        for rollout, completion, own_ids in zip(rollouts, completions, ids):
            rollout.update(
                _turns(cast("list[Mapping[str, object]]", rollout.get("messages") or []), completion, own_ids)
            )
            if self._task is not None:
                rollout["task"] = self._task
        self._calls += 1
        self._slice([rollout.get("prompt_id") for rollout in rollouts]).name_groups(rollouts, self._backend)
        return rewards_or_none(self._backend.score(list(rollouts)))

    def _slice(self, prompt_ids: list[object]) -> Slice:
        """ms-swift does not say whether it is evaluating, so the prompts must tell which size its groups have."""
        sizes = dict.fromkeys(getattr(self._args, name, None) for name in ("num_generations", "num_generations_eval"))
        slices = [Slice.of(self._calls, size, self._args) for size in sizes if size]
        fitting = [part for part in slices if part.fits(prompt_ids)]
        if len(fitting) > 1 and any(len(prompt_ids) % (part.group_size or 1) for part in fitting):
            reason = "a process has parts of groups, whose size ms-swift does not give; unset num_generations_eval"
            self._backend.refuse_group_terms(self._task, reason)
        return fitting[0] if fitting else Slice.of(self._calls, None, self._args)


def register(name: str = "rollscore", **settings: object) -> type[Reward]:
    """Call it in a file of `--external_plugins`, with the settings of `Reward`. `name` is for `--reward_funcs`."""
    named = type(name, (Reward,), {"__init__": partialmethod(Reward.__init__, **settings)})
    importlib.import_module("swift.rewards").orms[name] = named
    return named


def _turns(messages: list[Mapping[str, object]], completion: object, ids: Sequence[object] | None) -> Rollout:
    """The messages begin with the prompt's. The model wrote as many of the assistant's as there are lists of ids."""
    turns = [turn for turn in ids or () if isinstance(turn, list)]
    counted = {"completion_tokens": sum(map(len, turns)) if turns else len(ids)} if ids else {}
    own = [at for at, message in enumerate(messages) if message.get("role") == "assistant"][-max(len(turns), 1) :]
    prompt = (messages[: own[0]] if own else messages) or None
    if len(own) > 1:
        return {"prompt": prompt, "completion": messages[own[0] :], **counted}
    return {"prompt": prompt, "completion": completion, **counted}
