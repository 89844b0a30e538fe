from __future__ import annotations

from collections.abc import Callable, Mapping

from ..errors import BadResult
from ..results import Result, kind, metrics_of, number
from ..rollout import Rollout
from .base import Reader, Spec, Term


class Queries(Term):
    """(queries, prompts, labels): lists of one rollout, whose query is its prompt and then its completion."""

    needs = ("decoded",)

    def __init__(self, function: Callable[..., object], spec: Spec) -> None:
        super().__init__(function, spec)
        self.check_call(3)

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        (rollout,) = rollouts
        prompt = rollout.prompt_text()
        options = self.with_transcript(self.options, rollouts)
        return self.function([f"{prompt}{rollout.decoded()}"], [prompt], [rollout.reference()], **options), _read


def _read(result: object) -> list[Result]:
    if not isinstance(result, Mapping):
        return [number(_only(result))]
    if "rewards" not in result:
        raise BadResult(f'returned {kind(result)} without "rewards"')
    logs = {name: _only(value) for name, value in (result.get("extra_logs") or {}).items()}
    metrics = metrics_of({"scores": _only(result.get("scores")), **logs})
    return [{"value": number(_only(result["rewards"])), "metrics": metrics or None}]


def _only(value: object) -> object:
    """The item of a list or a tensor of one."""
    items = value.tolist() if hasattr(value, "tolist") else value
    return _only(items[0]) if isinstance(items, (list, tuple)) and len(items) == 1 else items
