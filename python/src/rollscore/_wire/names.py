"""What the server will call a rollout, as far as that can be told without its configuration."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterator, Sized
from typing import NamedTuple

from .._records import Group, Rollout
from .encoding import to_json

_GROUP = ("group", "group_id", "prompt_id", "example_id", "custom_id")
_TASK = ("task", "data_source")
_PROMPT = ("prompt", "input", "question")
_COMPLETION = ("completion", "response", "solution_str")
_COMPLETIONS = ("completions", "responses")


class GroupName(NamedTuple):
    """A part is None where the rollout does not state it. The server may still find one, by `--map` or the prompt."""

    group: str | None
    task: str | None
    step: str | None


class Naming(NamedTuple):
    name: GroupName
    ids: tuple[str, ...]
    """Those of its rows: several for a whole group, and none for a marker."""
    family: object
    """Equal for the rollouts of one group, even if it has no name."""
    size: str | None = None
    """What a marker states."""


def naming_of(rollout: Rollout, default_id: str) -> Naming:
    name = GroupName(_text(_first(rollout, _GROUP)), _text(_first(rollout, _TASK)), _text(rollout.get("step")))
    if _is_marker(rollout):
        return Naming(name, (), name, _text(rollout.get("size")))
    own_id = _text(rollout.get("id"))
    stem = default_id if own_id is None else own_id
    completions = _first(rollout, _COMPLETIONS) if _first(rollout, _COMPLETION) is None else None
    if isinstance(completions, Sized) and not isinstance(completions, str):
        ids = tuple(f"{stem}-{index}" for index in range(len(completions)))
    else:
        ids = (stem,)
    if name.group is not None:
        return Naming(name, ids, name)
    prompt = _text(_first(rollout, _PROMPT))
    return Naming(name, ids, (name, hash(stem if prompt is None else prompt)))


def possible_names(group: Group) -> Iterator[GroupName]:
    """What the rollouts of a delivered group may have stated, the fullest first."""
    parts = (dict.fromkeys((part, None)) for part in (group.group, group.task, _text(group.step)))
    return itertools.starmap(GroupName, itertools.product(*parts))


def is_one_rollout(record: Rollout) -> bool:
    """A marker gives no row, and a whole group gives several."""
    return not _is_marker(record) and record.keys().isdisjoint(_COMPLETIONS)


def _is_marker(record: Rollout) -> bool:
    # A NumPy array would be compared item by item.
    kind = record.get("type")
    return isinstance(kind, str) and kind == "group_end"


def _first(rollout: Rollout, fields: tuple[str, ...]) -> object:
    for field in fields:
        if (value := rollout.get(field)) is not None:
            return value
    return None


def _text(value: object) -> str | None:
    if value is None or type(value) is str:
        return value
    plain = json.loads(to_json(value, "a name"))
    return str(int(plain) if isinstance(plain, float) and plain.is_integer() else plain)
