"""Turns the server's JSON into records."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import NamedTuple, TypeVar

from .._errors import UnreachableError
from .._records import Group, Receipt, Rejection, Row, Score

T = TypeVar("T")

_SEGMENT_FIELDS = {field.name for field in fields(Row)} - {"kept"}
_ROW_FIELDS = _SEGMENT_FIELDS - {"trajectory", "turn", "last"}
_GROUP_FIELDS = {field.name for field in fields(Group)}
_REQUIRED = {"id", "group", "reward", "correct"}
NO_ROOM = "no_room"


class Refusal(NamedTuple):
    message: str
    field: str | None
    code: str | None


class Rubric(NamedTuple):
    """`selected` says whether it is the one for the task that was asked about."""

    selected: bool
    terms: list[str]
    group_terms: list[str]


def rubrics_in(body: bytes) -> list[Rubric]:
    with _expecting("a list of rubrics"):
        return [
            Rubric(
                rubric["selected"],
                [term["name"] for term in rubric["terms"]],
                [term["name"] for term in rubric["terms"] if term["needs_group"]],
            )
            for rubric in json.loads(body)["rubrics"]
        ]


def rows_in(body: bytes) -> list[Row]:
    with _expecting("rows"):
        return [_row(record) for record in json.loads(body)["results"]]


def group_in(body: bytes) -> Group:
    with _expecting("a group"):
        record = json.loads(body)
        record["rollouts"] = [_row(row) for row in record["rollouts"]]
        _restore_floats(record, ("mean", "std"))
        return Group(**{key: record[key] for key in record.keys() & _GROUP_FIELDS})


def receipt_in(body: bytes) -> tuple[Receipt, set[int]]:
    """The receipt, and which of its rejections were only for lack of room."""
    with _expecting("a receipt"):
        record = json.loads(body)
        rejected = tuple(Rejection(item["line"] - 1, item["reason"]) for item in record["rejected"])
        without_room = {item["line"] - 1 for item in record["rejected"] if item.get("code") == NO_ROOM}
        return Receipt(record["accepted"], record["duplicates"], rejected), without_room


def refusal_in(body: bytes) -> Refusal:
    """A proxy's refusal may be any text."""
    try:
        record = json.loads(body)
        return Refusal(str(record["error"]), record.get("field"), record.get("code"))
    except (ValueError, LookupError, TypeError):
        return Refusal(body.decode(errors="replace").strip(), None, None)


def _row(record: dict[str, object]) -> Row:
    scores = record["scores"]
    if not isinstance(scores, dict) or not record.keys() >= _REQUIRED:
        raise TypeError
    for name, score in scores.items():
        scores[name] = _score(score)
    own = _SEGMENT_FIELDS if "last" in record and isinstance(record.get("trajectory"), str) else _ROW_FIELDS
    record["kept"] = {} if record.keys() <= own else {key: record.pop(key) for key in list(record) if key not in own}
    _restore_floats(record, ("reward", "advantage"))
    return _holding(Row, record)


def _score(record: dict[str, object]) -> Score:
    _restore_floats(record, ("value", "fallback"))
    if isinstance(turns := record.get("turns"), list):
        record["turns"] = [float(reward) for reward in turns]
    record.setdefault("metrics", {})
    return _holding(Score, record)


def _holding(kind: type[T], values: dict[str, object]) -> T:
    """A frozen dataclass's own `__init__` takes longer than scoring does. Its class has the defaults of the rest."""
    made = object.__new__(kind)
    object.__setattr__(made, "__dict__", values)
    return made


def _restore_floats(record: dict[str, object], keys: tuple[str, ...]) -> None:
    """JavaScript writes 1.0 as 1, and a tensor built from such numbers would be one of integers."""
    for key in keys:
        if type(value := record.get(key)) is int:
            record[key] = float(value)


@contextmanager
def _expecting(what: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UnreachableError(f"the reply is not {what}; is the URL that of a rollscore server?") from error
