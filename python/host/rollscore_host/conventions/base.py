from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from typing import TypedDict

from ..errors import LoadError
from ..results import Result
from ..rollout import Rollout

Reader = Callable[[object], list[Result]]


class Spec(TypedDict, total=False):
    """A term of the configuration."""

    name: str
    use: str
    options: dict[str, object]
    scope: str
    convention: str
    batch_size: int
    correct_at: float


class Settings(dict[str, object]):
    """Reads by attribute too, as trainers' configurations and messages do."""

    def __getattr__(self, name: str) -> object:
        if name not in self:
            raise AttributeError(f'there is no "{name}"; a setting is given as an option of the term')
        value = self[name]
        return Settings(value) if isinstance(value, dict) else value


class Term:
    """A user's function, ready to be called."""

    scopes: tuple[str, ...] = ("rollout",)
    needs: tuple[str, ...] = ()

    def __init__(self, function: Callable[..., object], spec: Spec) -> None:
        self.function = function
        self.name = spec["name"]
        self.options = spec["options"]
        self.has_threshold = "correct_at" in spec
        # A function of lists may compare their items, so chance must not decide what it gets unless that is asked for.
        self._any_list = "batch" in self.scopes and "scope" not in spec and "batch_size" not in spec
        self.scope = "group" if self._any_list else spec.get("scope", self.scopes[0])
        if self.scope not in self.scopes:
            raise LoadError(f"{self.name}: its convention has {' or '.join(self.scopes)} scope, not {self.scope}")
        signature = inspect.signature(function)
        self._transcript = "transcript" if self.scope == "rollout" else "transcripts"
        self.reads_transcript = self._transcript in signature.parameters and self._transcript not in self.options
        # It is no part of any trainer's convention.
        hidden = self._transcript if self.reads_transcript else None
        self.signature = signature.replace(parameters=[p for p in signature.parameters.values() if p.name != hidden])
        self.is_async = inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)
        self._takes_any = any(
            parameter.kind is parameter.VAR_KEYWORD for parameter in self.signature.parameters.values()
        )

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        """Calls the function. Returns what it gave, which may have to be awaited, and the way to read that."""
        raise NotImplementedError

    def traits(self) -> dict[str, object]:
        """See TermTraits in src/workers/processes/protocol.ts."""
        needs = [*self.needs, *["transcript"] * self.reads_transcript]
        return {"scope": self.scope, "concurrent": self.is_async, "needs": needs, "anyList": self._any_list}

    def with_transcript(self, keywords: dict[str, object], rollouts: list[Rollout]) -> dict[str, object]:
        if not self.reads_transcript:
            return keywords
        transcripts = [rollout.transcript() for rollout in rollouts]
        return {**keywords, self._transcript: transcripts[0] if self.scope == "rollout" else transcripts}

    def takes(self, keyword: str) -> bool:
        return self._takes_any or keyword in self.signature.parameters

    def check_options(self) -> None:
        for option in self.options:
            if not self.takes(option):
                raise LoadError(f'{self.name}{self.signature} has no option "{option}"')

    def check_call(self, positional: int, keywords: Iterable[str] = ()) -> None:
        """Fails now a call that would fail on every rollout."""
        self.check_options()
        try:
            self.signature.bind(*[None] * positional, **{**dict.fromkeys(keywords), **self.options})
        except TypeError as error:
            raise LoadError(f"{self.name}{self.signature} cannot be called: {error}") from error
