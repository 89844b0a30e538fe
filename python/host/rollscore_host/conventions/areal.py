from __future__ import annotations

from collections.abc import Callable

from ..results import number_or_dict
from ..rollout import Rollout
from .base import Reader, Spec, Term

_POSITIONAL = ("prompt", "completion", "completions", "prompt_ids", "completion_ids")


class Workflow(Term):
    """(prompt, completion, prompt_ids, completion_ids, **columns). The second is one text, whatever it is called."""

    needs = ("decoded",)

    def __init__(self, function: Callable[..., object], spec: Spec) -> None:
        super().__init__(function, spec)
        self.check_options()
        self._taken = {*_POSITIONAL, *list(self.signature.parameters)[:4]}

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        (rollout,) = rollouts
        record = rollout.record
        columns = {"answer": rollout.reference(), "messages": rollout.messages(), **record}
        keywords = {name: value for name, value in columns.items() if name not in self._taken and self.takes(name)}
        texts = rollout.prompt_text(), rollout.decoded()
        ids = record.get("prompt_ids"), record.get("completion_ids")
        returned = self.function(*texts, *ids, **self.with_transcript({**keywords, **self.options}, rollouts))
        return returned, lambda result: [number_or_dict(result)]
