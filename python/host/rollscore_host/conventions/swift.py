"""ms-swift's reward classes."""

from __future__ import annotations

import inspect
from collections.abc import Callable

from ..rollout import Fields, Rollout
from .base import Settings, Spec, Term
from .trl import Columns


def is_reward_class(value: object) -> bool:
    calls = [vars(base)["__call__"] for base in getattr(value, "__mro__", ()) if "__call__" in vars(base)]
    return bool(calls) and inspect.isfunction(calls[0]) and "completions" in inspect.signature(calls[0]).parameters


def term(reward: Callable[..., object], spec: Spec) -> Term:
    """The options go to the constructor: as `args`, and by name where it has such a parameter or no `args`."""
    options, parameters = spec["options"], inspect.signature(reward).parameters
    keywords = {name: value for name, value in options.items() if name in parameters or "args" not in parameters}
    instance = reward(**keywords, **({"args": Settings(options)} if "args" in parameters else {}))
    assert callable(instance)
    return Texts(instance, {**spec, "options": {}})


class Texts(Columns):
    """(completions, **columns), where completions are text even in a chat."""

    def row(self, rollout: Rollout) -> Fields:
        return {
            "solution": rollout.reference(),
            "response_token_ids": rollout.record.get("completion_ids"),
            "rollout_infos": {},
            **rollout.record,
            "messages": rollout.conversation(),
            "prompt_id": rollout.group,
            "request_id": rollout.id,
            "finish_reason": rollout.finish_reason,
            "is_truncated": rollout.is_truncated(),
            "completions": rollout.text(),
        }
