from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping

from ..errors import BadResult
from ..results import Result, details_of, each, kind, number
from ..rollout import Fields, Rollout
from .base import Reader, Spec, Term


def term(function: Callable[..., object], spec: Spec) -> Term:
    usual = "sequential" if "reward_input" in inspect.signature(function).parameters else "batch"
    stated = getattr(inspect.getmodule(function), "REWARD_TYPE", usual)
    return (Sequential if stated == "sequential" else Batch)(function, spec)


class Sequential(Term):
    needs = ("decoded",)

    def __init__(self, function: Callable[..., object], spec: Spec) -> None:
        super().__init__(function, spec)
        self.check_call(1)

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        returned = self.function(_input(rollouts[0]), **self.with_transcript(self.options, rollouts))
        return returned, lambda result: [_read(result)]


class Batch(Sequential):
    scopes = ("batch", "group")

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        returned = self.function(list(map(_input, rollouts)), **self.with_transcript(self.options, rollouts))
        return returned, lambda results: each(results, len(rollouts), _read)


def _input(rollout: Rollout) -> Fields:
    return {"response": rollout.decoded(), "response_length": rollout.tokens, "ground_truth": rollout.reference()}


def _read(result: object) -> Result:
    if not isinstance(result, Mapping) or "overall" not in result:
        raise BadResult(f'returned {kind(result)} without "overall"')
    details = details_of({name: value for name, value in result.items() if name != "overall"})
    metrics = details["metrics"] or {}
    correct = bool(metrics["accuracy"]) if metrics.get("accuracy") in (0, 1) else None
    return {"value": number(result["overall"]), "correct": correct, **details}
