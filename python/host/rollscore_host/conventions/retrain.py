from __future__ import annotations

import contextlib
from collections.abc import Callable

from ..results import Result, number_or_dict
from ..rollout import Rollout
from .base import Reader, Spec, Term


class Pair(Term):
    """(response, reference), whatever they are called."""

    def __init__(self, function: Callable[..., object], spec: Spec) -> None:
        super().__init__(function, spec)
        self.check_call(2)

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        (rollout,) = rollouts
        options = self.with_transcript(self.options, rollouts)
        return self.function(rollout.text(), reference_text(rollout), **options), read_result


def reference_text(rollout: Rollout) -> object:
    """retrain's references are text, so one that was saved as a number is made text again."""
    reference = rollout.reference()
    return str(reference) if type(reference) in (int, float) else reference


def read_result(result: object) -> list[Result]:
    if isinstance(result, str):
        with contextlib.suppress(ValueError):
            result = float(result)
    return [number_or_dict(result)]
