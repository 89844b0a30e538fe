"""The reward functions and rubrics of verifiers before 0.4."""

from __future__ import annotations

import importlib
import inspect
import logging
import os
import re
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Protocol, runtime_checkable

from ..errors import LoadError
from ..results import Result, each, metrics_of, number
from ..rollout import Fields, Rollout
from .base import Reader, Settings, Spec, Term
from .named import FIELD_OF
from .retrain import reference_text

_PLURALS = {f"{name}s": name for name in ("prompt", "completion", "answer", "info", "state", "task")}
_OWN_PARSER = re.compile(r"\wParser\(|extract_fn")
_logged_errors: ContextVar[list[str] | None] = ContextVar("logged_errors", default=None)


class _ErrorHandler(logging.Handler):
    """A rubric logs what its functions raise and counts 0 for them, which must not pass for a score."""

    def emit(self, record: logging.LogRecord) -> None:
        errors = _logged_errors.get()
        if errors is not None:
            errors.append(record.getMessage())


_ERROR_HANDLER = _ErrorHandler(logging.ERROR)


@runtime_checkable
class Rubric(Protocol):
    async def score_rollout(self, state: Fields) -> None: ...
    async def score_group(self, states: list[Fields]) -> None: ...


def fits(function: Callable[..., object], names: list[str]) -> bool:
    """Other conventions use most of its names too, so those count only in a module that uses verifiers."""
    given = {*names} - {"kwargs"}
    if "completion" in given and given & {"info", "state", "parser"}:
        return not any(FIELD_OF.get(name) == "reference" for name in given)
    if given & {"states", "infos"} or given == {"state"}:
        return "solution_strs" not in given
    values = vars(inspect.getmodule(function) or object).values()
    homes = (value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None) for value in values)
    is_known = bool(given) and given <= {*_PLURALS, *_PLURALS.values(), "parser"}
    return is_known and any(str(home).split(".")[0] == "verifiers" for home in homes)


def term(function: Callable[..., object], spec: Spec) -> Term:
    signature = inspect.signature(function)
    returns_list = str(signature.return_annotation).lower().startswith(("list", "typing.list", "<class 'list"))
    return (Group if returns_list or _PLURALS.keys() & signature.parameters else Single)(function, spec)


def of_rubric(rubric: Rubric, spec: Spec) -> Term:
    """Group scope, since any of its functions may need that. Without a group, it gets what came together."""

    async def score(states: list[Fields]) -> list[Result]:
        errors: list[str] = []
        _logged_errors.set(errors)
        await rubric.score_group(states)
        if errors:
            raise RuntimeError(errors[0])
        return [{"value": number(one["reward"]), "metrics": _metrics(one)} for one in states]

    logging.getLogger("verifiers").addHandler(_ERROR_HANDLER)
    return _Scored(score, spec)


class Single(Term):
    def __init__(self, function: Callable[..., object], spec: Spec) -> None:
        super().__init__(function, spec)
        self.check_options()
        parser = self.signature.parameters.get("parser")
        self._objects = {"parser": _parser_of(function, spec)} if parser and parser.default is parser.empty else {}

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        state = _state(rollouts[0])
        return self.call(rollouts, {**state, "state": state}), lambda result: [number(result)]

    def call(self, rollouts: list[Rollout], arguments: Fields) -> object:
        keywords = {name: value for name, value in arguments.items() if self.takes(name)}
        return self.function(**self.with_transcript({**keywords, **self._objects, **self.options}, rollouts))


class Group(Single):
    scopes = ("group",)

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        states = [{**state, "state": state} for state in map(_state, rollouts)]
        lists: Fields = {plural: [state[name] for state in states] for plural, name in _PLURALS.items()}
        return self.call(rollouts, lists), lambda results: each(results, len(rollouts), number)


class _Scored(Term):
    scopes = ("batch", "group")

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        return self.function(list(map(_state, rollouts))), lambda results: each(results, len(rollouts), _as_it_is)


def _parser_of(function: Callable[..., object], spec: Spec) -> object:
    """A rubric hands its parser to its functions, and another parser would find other answers."""
    default = importlib.import_module("verifiers").Parser
    module = inspect.getmodule(function)
    holder = getattr(function, "__self__", module)
    parsers = [value for value in vars(holder or object).values() if isinstance(value, default)]
    if len(parsers) == 1:
        return parsers[0]
    if parsers or any(_OWN_PARSER.search(source) for source in _sources_naming(function)):
        raise LoadError(f"{spec['name']} takes a parser, and its file does not say which. Name its Rubric instead")
    return default()


def _sources_naming(function: Callable[..., object]) -> list[str]:
    """Its own file, and those beside it that may put it in a rubric."""
    own = Path(inspect.getfile(inspect.getmodule(function) or function))
    names = re.compile(rf"\b(?:{re.escape(own.stem)}|{re.escape(getattr(function, '__name__', own.stem))})\b")
    nearby = [*own.parent.glob("*.py"), *own.parent.parent.glob("*.py")]
    sources = {path: path.read_text(errors="replace") for path in nearby if os.access(path, os.R_OK)}
    return [source for path, source in sources.items() if path == own or names.search(source)]


def _as_it_is(result: object) -> Result:
    assert isinstance(result, dict)
    return result


def _metrics(state: Fields) -> dict[str, float] | None:
    metrics = state.get("metrics")
    return metrics_of(metrics) if isinstance(metrics, dict) else None


def _state(rollout: Rollout) -> Fields:
    prompt, completion, answer = rollout.prompt(), rollout.completion(), reference_text(rollout)
    if isinstance(prompt, list) or isinstance(completion, list):
        prompt = list(map(Settings, rollout.messages()))
        completion = list(map(Settings, rollout.completion_messages()))
    return {
        **rollout.record,
        "trajectory": [],
        "timing": {"total_ms": 0.0},
        "prompt": prompt,
        "completion": completion,
        "answer": "" if answer is None else answer,
        "info": rollout.metadata(),
        "task": rollout.task or "default",
        "is_truncated": rollout.is_truncated(),
    }
