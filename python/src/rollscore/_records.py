"""What goes to the server and what comes back. The fields are those of docs/scoring.md."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Rollout = Mapping[str, object]
ClosedBy = Literal["size", "marker", "timeout", "input_end", "shutdown"]


@dataclass(frozen=True)
class Score:
    """One reward function's result for one rollout."""

    status: Literal["scored", "skipped", "failed"]
    value: float | None = None
    correct: bool | None = None
    answer: str | None = None
    explanation: str | None = None
    metrics: Mapping[str, float] = field(default_factory=dict)
    code: str | None = None
    message: str | None = None
    fallback: float | None = None
    turns: list[float] | None = None


@dataclass(frozen=True)
class Row:
    """One rollout's result. `reward` is None when it is unscored, and `advantage` when it was not grouped."""

    id: str
    group: str
    reward: float | None
    correct: bool | None
    scores: Mapping[str, Score]
    task: str | None = None
    step: int | None = None
    run: str | None = None
    advantage: float | None = None
    group_size: int | None = None
    closed_by: ClosedBy | None = None
    flat: bool | None = None
    late: bool = False
    kept: Mapping[str, object] = field(default_factory=dict)
    """The input fields that the server's `--keep` carried along."""
    trajectory: str | None = None
    turn: int | None = None
    last: bool | None = None


@dataclass(frozen=True)
class Group:
    """A finished group. Its `id` is the same each time it is delivered."""

    id: str
    group: str
    cursor: str
    closed_by: ClosedBy
    flat: bool
    mean: float | None
    std: float | None
    config_hash: str
    rollouts: list[Row]
    task: str | None = None
    step: int | None = None
    run: str | None = None
    late: bool = False


@dataclass(frozen=True)
class Rejection:
    """A rollout that was turned away, by its place in the upload, from 0."""

    index: int
    reason: str


@dataclass(frozen=True)
class Receipt:
    """What became of an upload. A duplicate is a rollout that the server already had, as after a retry."""

    accepted: int = 0
    duplicates: int = 0
    rejected: tuple[Rejection, ...] = ()
