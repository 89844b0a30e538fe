from __future__ import annotations

from collections.abc import Callable

from ..results import number
from ..rollout import Rollout
from .base import Reader, Spec, Term
from .retrain import reference_text


class Entry(Term):
    """(answer, entry): the last <answer> block or None, and the item of the data set."""

    def __init__(self, function: Callable[..., object], spec: Spec) -> None:
        super().__init__(function, spec)
        self.check_call(2)

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        (rollout,) = rollouts
        answer = _last_answer(str(rollout.text()))
        question = rollout.record.get("question", rollout.prompt())
        entry = {"question": question, "answer": reference_text(rollout), "metadata": rollout.metadata()}
        returned = self.function(answer, entry, **self.with_transcript(self.options, rollouts))
        return returned, lambda result: [{"value": number(result), "answer": answer}]


def _last_answer(text: str) -> str | None:
    """Each block runs from an opening tag to the next closing one, so a tag that is opened twice stays in it."""
    blocks = [part.partition("<answer>") for part in text.split("</answer>")[:-1]]
    return next((content.strip() for _, tag, content in reversed(blocks) if tag), None)
