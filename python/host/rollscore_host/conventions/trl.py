from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable
from types import SimpleNamespace
from typing import cast

from ..results import Result, each, metrics_of, number_or_dict
from ..rollout import Fields, Rollout, as_messages
from .base import Reader, Spec, Term


class Columns(Term):
    """(prompts, completions, **columns), where None means that the function does not apply."""

    scopes = ("batch", "group")

    def __init__(self, function: Callable[..., object], spec: Spec) -> None:
        super().__init__(function, spec)
        self.check_options()

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        # TRL's rows share a step and their columns. Mixing others in would let chance decide what a function sees.
        parts: dict[object, _Part] = {}
        for at, rollout in enumerate(rollouts):
            row = self.row(rollout)
            likeness = None if self.scope == "group" else (rollout.step, frozenset(row), type(row["completions"]))
            parts.setdefault(likeness, _Part(rollout.step)).rows[at] = row

        def read(returned: object) -> list[Result]:
            by_index: dict[int, Result] = {}
            for part, results in zip(parts.values(), cast("list[object]", returned)):
                by_index.update(part.read(results))
            return [by_index[at] for at in range(len(rollouts))]

        calls = (self._call(part, rollouts) for part in parts.values())
        return (_one_by_one(calls) if self.is_async else list(calls)), read

    def row(self, rollout: Rollout) -> Fields:
        # A group function of verifiers may have no name that tells it from one of TRL's.
        answers = {"answers": rollout.reference()} if "answers" in self.signature.parameters else {}
        return {**answers, **_row(rollout)}

    def _call(self, part: _Part, rollouts: list[Rollout]) -> object:
        arguments = {name: value for name, value in part.arguments().items() if self.takes(name)}
        return self.function(**self.with_transcript({**arguments, **self.options}, [rollouts[at] for at in part.rows]))


class _Part:
    """The rows of one call, by their indexes in the batch."""

    def __init__(self, step: int | None) -> None:
        self.rows: dict[int, Fields] = {}
        self._step = step
        self._logged: dict[str, list[object]] = {}

    def arguments(self) -> Fields:
        names = dict.fromkeys(name for row in self.rows.values() for name in row)
        return {
            **{name: [row.get(name) for row in self.rows.values()] for name in names},
            "trainer_state": SimpleNamespace(global_step=self._step),
            "log_extra": lambda column, values: self._logged.update({column: list(values)}),
            "log_metric": lambda _name, _value: None,
        }

    def read(self, returned: object) -> Iterable[tuple[int, Result]]:
        results = each(returned, len(self.rows), lambda result: None if result is None else number_or_dict(result))
        for index, (at, result) in enumerate(zip(self.rows, results)):
            logged = metrics_of({name: values[index] for name, values in self._logged.items() if index < len(values)})
            yield at, {"value": result, "metrics": logged} if logged and isinstance(result, float) else result


def _row(rollout: Rollout) -> Fields:
    prompt, completion = rollout.prompt(), rollout.completion()
    standard = {"reference": rollout.reference(), "task": rollout.task, "completion_tokens": rollout.tokens}
    return {
        "completion_ids": None,
        **{name: value for name, value in standard.items() if value is not None},
        **{name: value for name, value in rollout.record.items() if name not in ("prompt", "completion")},
        "prompts": prompt,
        # A conversational prompt has a conversational completion.
        "completions": as_messages(completion, "assistant") if isinstance(prompt, list) else completion,
    }


async def _one_by_one(calls: Iterable[object]) -> list[object]:
    return [await cast("Awaitable[object]", call) for call in calls]
