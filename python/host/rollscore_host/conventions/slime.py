from __future__ import annotations

import enum
import inspect
import sys
from collections.abc import Callable, Mapping
from types import SimpleNamespace

from ..errors import BadResult
from ..results import Result, details_of, each, number
from ..rollout import Rollout
from .base import Reader, Settings, Spec, Term


def term(function: Callable[..., object], spec: Spec) -> Term:
    takes_group = "samples" in inspect.signature(function).parameters or spec.get("scope") == "group"
    return (Group if takes_group or spec["options"].get("group_rm") else Single)(function, spec)


class Single(Term):
    """(args, sample), where `args` holds the options."""

    needs = ("decoded",)

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        return self.call(rollouts, _sample(rollouts[0])), lambda result: [self.read(result)]

    def call(self, rollouts: list[Rollout], samples: object) -> object:
        return self.function(Settings(self.options), samples, **self.with_transcript({}, rollouts))

    def read(self, result: object) -> Result:
        if not isinstance(result, Mapping):
            return number(result)
        key = self.options.get("reward_key")
        if key not in result:
            raise BadResult(f"returned a dict, so the option reward_key must name one of {', '.join(map(str, result))}")
        others = {name: value for name, value in result.items() if name != key}
        return {"value": number(result[key]), **details_of(others)}


class Group(Single):
    scopes = ("group",)

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        returned = self.call(rollouts, list(map(_sample, rollouts)))
        return returned, lambda results: each(results, len(rollouts), self.read)


class _Sample(SimpleNamespace):
    class Status(enum.Enum):
        COMPLETED = "completed"
        TRUNCATED = "truncated"


def _sample(rollout: Rollout) -> object:
    """One of slime's own where the reward has imported that, since some check the type."""
    kind = getattr(sys.modules.get("slime.utils.types"), "Sample", _Sample)
    sample = kind()
    vars(sample).update(
        {name: rollout.record.get(name) for name in ("tokens", "index", "group_index", "rollout_id", "loss_mask")},
        prompt=rollout.prompt(),
        response=rollout.decoded(),
        label=rollout.reference(),
        response_length=rollout.record.get("response_length", rollout.tokens),
        metadata=rollout.metadata(),
        status=kind.Status.TRUNCATED if rollout.is_truncated() else kind.Status.COMPLETED,
        reward=None,
    )
    return sample
