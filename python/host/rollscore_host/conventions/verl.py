"""verl and siiRL."""

from __future__ import annotations

import contextlib
import inspect
import re
import sys
from collections.abc import Callable
from math import isfinite
from typing import cast

from ..errors import BadResult, LoadError
from ..results import Result, each, number_or_dict
from ..rollout import Fields, Rollout, chatml
from .base import Reader, Spec, Term
from .named import FIELD_OF

_ASSISTANT_HEADER = re.compile(r"\bAssistant:|<\|im_start\|>assistant|<\|start_header_id\|>assistant")


def either(function: Callable[..., object], spec: Spec) -> Term:
    return (Batch if "solution_strs" in inspect.signature(function).parameters else Single)(function, spec)


class _Verl(Term):
    keywords: tuple[str, str, str, str]
    needs = ("decoded",)

    def __init__(self, function: Callable[..., object], spec: Spec) -> None:
        super().__init__(function, spec)
        parameters = self.signature.parameters
        positional = [name for name, found in parameters.items() if found.kind <= found.POSITIONAL_OR_KEYWORD]
        own_names = [name for name in positional[:4] if name not in self.options]
        # The prime manager passes them by position, so its functions may call them anything.
        renamed = self.keywords[1] not in parameters and len(own_names) >= 3
        names = _in_verls_order(own_names) if renamed else self.keywords
        self._slots = [
            (name, index) for index, name in enumerate(names) if self.takes(name) and name not in self.options
        ]
        # Passing by position is quicker, but a decorator may expect verl's keywords.
        in_order = len(self._slots) == 4 and positional[:4] == list(names)
        self._by_position = in_order and not hasattr(function, "__wrapped__")
        self.check_call(0, [*(name for name, _ in self._slots), *self.extras([])])

    def extras(self, rollouts: list[Rollout]) -> Fields:
        """More keywords for a call."""
        return {}

    def call(self, rollouts: list[Rollout], *arguments: object) -> object:
        options = self.with_transcript({**self.extras(rollouts), **self.options}, rollouts)
        if self._by_position:
            return self.function(*arguments, **options)
        return self.function(**{name: arguments[index] for name, index in self._slots}, **options)


class Single(_Verl):
    keywords = ("data_source", "solution_str", "ground_truth", "extra_info")

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        (rollout,) = rollouts
        returned = self.call(rollouts, rollout.task or "", rollout.decoded(), rollout.reference(), rollout.metadata())
        return returned, _read_one


class Gdpo(Single):
    """The `gdpo` manager adds the experiment's name to `extra_info`, where ToolRL's reward looks for the model's."""

    def __init__(self, function: Callable[..., object], spec: Spec) -> None:
        options = dict(spec["options"])
        self._added = {"experiment_name": options.pop("experiment_name", "")}
        super().__init__(function, {**spec, "options": options})

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        (rollout,) = rollouts
        info = {**cast(Fields, rollout.metadata()), **self._added}
        return self.call(rollouts, rollout.task or "", rollout.decoded(), rollout.reference(), info), _read_one


class WithPrompt(Single):
    """Older forks, such as TinyZero, Logic-RL, Search-R1 and ToolRL, whose `solution_str` begins with the prompt."""

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        (rollout,) = rollouts
        if rollout.prompt() is None:
            raise BadResult("the convention verl-prompt needs the prompt, and this rollout has none")
        prompt = rollout.prompt_text()
        text = f"{prompt if _ASSISTANT_HEADER.search(prompt) else chatml(rollout.messages())}{rollout.decoded()}"
        return self.call(rollouts, rollout.task or "", text, rollout.reference(), rollout.metadata()), _read_one

    def extras(self, rollouts: list[Rollout]) -> Fields:
        step = rollouts[0].step if rollouts else 0
        return {"step": step} if "step" in self.signature.parameters and step is not None else {}


def refuse_if_unclear(function: Callable[..., object], spec: Spec) -> None:
    """Given the response alone, an older fork's function finds no header, and gives every rollout its minimum."""
    with contextlib.suppress(OSError, TypeError):
        if header := _ASSISTANT_HEADER.search(inspect.getsource(inspect.getmodule(function) or function)):
            raise LoadError(
                f'{spec["name"]}: its file mentions "{header[0]}", so it may expect the prompt before the response, as '
                "in older forks of verl. Set the term's convention to verl-prompt if so, and to verl if not, as in "
                f"--set rubrics.default.{spec['name']}.convention=verl-prompt"
            )


class Batch(_Verl):
    keywords = ("data_sources", "solution_strs", "ground_truths", "extra_infos")
    scopes = ("batch", "group")

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        returned = self.call(
            rollouts,
            _array([rollout.task or "" for rollout in rollouts]),
            [rollout.decoded() for rollout in rollouts],
            [rollout.reference() for rollout in rollouts],
            _array([rollout.metadata() for rollout in rollouts]),
        )
        return returned, lambda results: each(results, len(rollouts), number_or_dict)


def _in_verls_order(names: list[str]) -> list[str]:
    """Known names keep their meaning, wherever they stand."""
    places = ["task", "completion", "reference", "metadata"][: len(names)]
    known = {FIELD_OF.get(name): name for name in names}
    if "prompt" in known:
        raise LoadError(f'verl passes no prompt, so "{known["prompt"]}" cannot be bound')
    others = (name for name in names if FIELD_OF.get(name) not in places or known[FIELD_OF[name]] != name)
    return [known.get(place) or next(others) for place in places]


def _array(items: list[object]) -> object:
    """verl passes NumPy arrays. So do we, to code that has imported NumPy."""
    numpy = sys.modules.get("numpy")
    return _Column(items) if numpy is None else numpy.array(items, dtype=object)


class _Column(list[object]):
    def tolist(self) -> list[object]:
        return list(self)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            raise TypeError("this column is a list; import numpy to get it as an array")
        return super().__eq__(other)


def _read_one(result: object) -> list[Result]:
    return [result if type(result) is float and isfinite(result) else number_or_dict(result)]
