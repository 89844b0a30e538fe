"""A reward for verifiers 0.4, and a rubric for its earlier versions."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from typing import TYPE_CHECKING, Protocol, cast

from ._adapters.backend import Backend, BackendOptions
from ._adapters.figures import Figures, accuracy_of
from ._adapters.unscored import checked_fallback, reward_or
from ._records import Rollout, Row
from ._wire.encoding import writable

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Reward", "reward"]

State = MutableMapping[str, object]

_FIGURES = "rollscore"
_OWN_FIGURES = ("accuracy", "unscored")


class Branch(Protocol):
    messages: Sequence[object]


class Trace(Branch, Protocol):
    branches: Sequence[Branch]
    assistant_messages: Sequence[object]
    is_truncated: bool
    num_output_tokens: int

    def record_metrics(self, values: Mapping[str, float]) -> None: ...


class Reward:
    """In 0.4 it is the reward function itself. Earlier versions take its `rubric()`."""

    def __init__(
        self,
        *,
        name: str = "rollscore",
        reference: str | None = None,
        task: str | None = None,
        fallback: float | None = None,
        metrics: Sequence[str] = (),
        **backend: Unpack[BackendOptions],
    ) -> None:
        """
        `name` labels the metrics. `reference` names the field that holds it, and `task` the rubric.
        An unscored rollout raises unless `fallback` is given. The other arguments choose the server.
        """
        self.__name__ = name
        self._reference = reference or "answer"
        self._task = task
        self._fallback = checked_fallback(fallback)
        self._backend = Backend(backend)
        self._figures = Figures(self._backend, metrics)

    async def __call__(self, task: object, trace: Trace) -> float:
        await self._backend.learn_rubrics(self._task)
        self._backend.refuse_group_terms(self._task, "verifiers 0.4 scores each trace by itself")
        fields = cast(Rollout, writable({"task": task})["task"])
        sampled = {id(message) for message in trace.assistant_messages}
        # A harness that has sub-agents says what its own reply was, and their branches may have come later.
        reply = (getattr(trace, "root_reply", None) or "").strip()
        ending = [one.messages for one in trace.branches if _text_of(one.messages[-1]) == reply] if reply else []
        messages = ending[-1] if ending else trace.branches[0].messages if reply and trace.branches else trace.messages
        first = next((at for at, message in enumerate(messages) if id(message) in sampled), len(messages))
        completion = reply if reply and not ending else messages[first:]
        known = {"prompt": messages[:first], "completion": completion, "is_truncated": trace.is_truncated}
        rollout = self._rollout({**fields, **known}, trace.num_output_tokens)
        [row] = await self._backend.score_async([{**rollout, "task": self._task}])
        trace.record_metrics(self._figures_of(row))
        return reward_or(self._fallback, row)

    def rubric(self) -> object:
        """
        A `Rubric` whose functions only read what was scored before they are called, since verifiers would count an
        exception in one of them as 0. Each term is a metric, with the weight 0.
        """
        adapter, base = self, importlib.import_module("verifiers").Rubric

        async def score_rollout(rubric: object, state: State) -> None:
            await adapter._score_states([state])
            await base.score_rollout(rubric, state)

        async def score_group(rubric: object, states: list[State]) -> None:
            await adapter._score_states(states, whole=True)
            await base.score_group(rubric, states)

        rubrics = self._backend.rubrics()
        names = [self.__name__, *(f"{self.__name__}/{name}" for name in [*self._figures.names(), *_OWN_FIGURES])]
        readers = [_reader(self.__name__, name, any(rubric.group_terms for rubric in rubrics)) for name in names]
        kind = type("RollscoreRubric", (base,), {"score_rollout": score_rollout, "score_group": score_group})
        return kind(funcs=readers, weights=[1.0] + [0.0] * (len(readers) - 1))

    async def _score_states(self, states: list[State], whole: bool = False) -> None:
        rollouts = [self._state_rollout(state) for state in states]
        if whole:
            rollouts = [{**rollout, "group": rollouts[0]["group"], "group_size": len(states)} for rollout in rollouts]
        elif rollouts:
            await self._backend.learn_rubrics(rollouts[0]["task"])
            self._backend.refuse_group_terms(rollouts[0]["task"], "verifiers is scoring each rollout by itself")
        for state, row in zip(states, await self._backend.score_async(rollouts)):
            # verifiers already knows of a rollout that failed before it had a reply.
            fallback = 0.0 if state.get("error") and self._fallback is None else self._fallback
            state[f"{_FIGURES}:{self.__name__}"] = {**self._figures_of(row), self.__name__: reward_or(fallback, row)}

    def _state_rollout(self, state: State) -> Rollout:
        given = {name: state.get(name) for name in ("prompt", "completion", "answer", "info", "is_truncated")}
        fields = {**cast(Rollout, state.get("input") or {}), **given}
        usage = state.get("usage")
        tokens = usage.get("output_tokens") if isinstance(usage, Mapping) else None
        task = fields.get("task")
        return {
            **self._rollout(fields, tokens),
            "group": state.get("example_id") or 0,
            "task": self._task or (task if isinstance(task, str) else None),
        }

    def _rollout(self, fields: Rollout, tokens: object) -> Rollout:
        rollout = writable(fields)
        if self._reference in rollout or self._reference != "answer":
            rollout["reference"] = rollout.get(self._reference)
        if not rollout.get("completion"):
            rollout.update(completion="", finish_reason="abort")
        return {**rollout, "completion_tokens": int(tokens) if isinstance(tokens, (int, float)) and tokens else None}

    def _figures_of(self, row: Row) -> dict[str, float]:
        figures = {**self._figures.of(row), "accuracy": accuracy_of(row), "unscored": float(row.reward is None)}
        return {f"{self.__name__}/{name}": value for name, value in figures.items() if value is not None}


async def reward(task: object, trace: Trace) -> float:
    """For verifiers 0.4. It scores on the server at ROLLSCORE_URL."""
    return await Reward()(task, trace)


def _text_of(message: object) -> str:
    return str(getattr(message, "content", "")).strip()


def _reader(adapter: str, name: str, of_groups: bool) -> Callable[..., object]:
    """verifiers keeps a group together only for a function that takes `states`."""

    def one(state: State) -> float:
        return cast(Mapping[str, float], state[f"{_FIGURES}:{adapter}"]).get(name, 0.0)

    def each(states: list[State]) -> list[float]:
        return list(map(one, states))

    reader = each if of_groups else one
    reader.__name__ = name
    return reader
