"""What a trainer logs of a row, besides its reward."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .._errors import ConfigError
from .._records import Row, Score
from .backend import Backend

# A term of such a name would replace another column of the trainer's.
_TAKEN = {"score", "acc", "pred", "accuracy", "unscored", "reward", "uid", "index", "input", "output", "gts", "step"}
# The metrics that each server has given at least once.
_seen: set[tuple[str, str]] = set()
_mistyped: dict[tuple[str, str], str] = {}


class Figures:
    """Every term of every rubric, and each `TERM.METRIC` that was asked for. The names never depend on the row."""

    def __init__(self, backend: Backend, metrics: object) -> None:
        listed = [metrics] if isinstance(metrics, str) else metrics or ()
        if not isinstance(listed, Sequence):
            raise ConfigError("metrics must be a list of TERM.METRIC")
        self._backend = backend
        self._asked = [str(name) for name in listed]
        self._known: dict[str, tuple[str, str]] = {}

    @property
    def are_asked_for(self) -> bool:
        return bool(self._asked)

    def names(self) -> list[str]:
        return list(self._sources())

    def of(self, row: Row) -> dict[str, float | None]:
        """None is for a term that has no value here."""
        for name in self._asked:
            # A trainer that drops a rollout on an error must not go on with just the wrong ones.
            if (self._backend.key, name) in _mistyped:
                raise ConfigError(_mistyped[self._backend.key, name])
        figures: dict[str, float | None] = dict.fromkeys(self._sources())
        for name, (term, metric) in self._sources().items():
            if (score := row.scores.get(term)) is not None:
                figures[name] = self._metric(score, name, metric) if metric else score.value
        return figures

    def as_numbers(self, row: Row) -> dict[str, float]:
        """A term without a value adds 0 to the reward, and one NaN would spoil all the advantages of a batch."""
        missing = dict.fromkeys(self._asked, math.nan)
        return {name: missing.get(name, 0.0) if value is None else value for name, value in self.of(row).items()}

    def _sources(self) -> dict[str, tuple[str, str]]:
        """For each name, its term, and the metric unless it is the term's value."""
        if not self._known:
            terms = {term: None for rubric in self._backend.rubrics() for term in rubric.terms}
            known = {f"term_{term}" if term in _TAKEN else term: (term, "") for term in terms}
            for name in self._asked:
                term = max((term for term in terms if f"{name}.".startswith(f"{term}.")), key=len, default=None)
                if term is None:
                    raise ConfigError(f"metrics names {name!r}, but the terms are {', '.join(terms)}")
                known[name] = (term, name[len(term) + 1 :])
            self._known = known
        return self._known

    def _metric(self, score: Score, name: str, metric: str) -> float | None:
        if metric in score.metrics:
            _seen.add((self._backend.key, name))
            return float(score.metrics[metric])
        # A function may well return early, with no metrics, for a reply that it cannot read.
        if (score.metrics or (score.value or 0) > 0) and (self._backend.key, name) not in _seen:
            given = ", ".join(score.metrics) or "no metrics"
            raise ConfigError(
                _mistyped.setdefault((self._backend.key, name), f"metrics names {name!r}, but that term gives {given}")
            )
        return None


def accuracy_of(row: Row) -> float:
    return float((row.reward or 0) >= 1 if row.correct is None else row.correct)
