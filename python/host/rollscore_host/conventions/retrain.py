from __future__ import annotations

import contextlib
from collections.abc import Callable

from ..results import Result, number_or_dict
from ..rollout import Rollout
from .base import Reader, Spec, Term


class Pair(Term):
    """(response, reference). retrain's references are text, so one that was saved as a number is made text again."""

    def __init__(self, function: Callable[..., object], spec: Spec) -> None:
        super().__init__(function, spec)
        self.check_call(2)

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        (rollout,) = rollouts
        reference = rollout.reference()
        as_text = str(reference) if type(reference) in (int, float) else reference
        return self.function(rollout.text(), as_text, **self.with_transcript(self.options, rollouts)), _read


def _read(result: object) -> list[Result]:
    if isinstance(result, str):
        with contextlib.suppress(ValueError):
            result = float(result)
    return [number_or_dict(result)]
