"""Writes rollouts as JSON. The server reads bare NaN and Infinity, and keeps every digit of an integer."""

from __future__ import annotations

import dataclasses
import datetime
import enum
import json
import os
from collections.abc import Iterable, Mapping, Sequence, Set
from decimal import Decimal
from fractions import Fraction
from uuid import UUID

_MAX_NESTING = 200
# Python refuses to write an integer of over 4,300 digits, so longer ones go as text.
_MAX_INTEGER = 10**4300
_LEFT_OUT = object()
# The fields that can be long, and the length from which sending one raw is quicker than escaping it.
_RAW_FIELDS = ("completion", "response", "completion_with_special_tokens", "prompt", "templated_prompt")
_RAW_HEADS = [(name, b"@%s %%d\n" % name.encode()) for name in _RAW_FIELDS]
_LEAST_RAW = 512
_SIMPLE = {str, float, bool, type(None)}


def _simpler(value: object) -> object:
    """One step towards what `json` can write."""
    # NumPy, torch and pandas, without importing them. A long double's `tolist` gives a long double again.
    to_list = getattr(value, "tolist", None)
    if callable(to_list) and not isinstance(value, type):
        listed = to_list()
        return float(str(value)) if type(listed) is type(value) else listed
    # Pydantic's models, as verifiers' messages are.
    if callable(dump := getattr(value, "model_dump", None)) and not isinstance(value, type):
        return dump(exclude_none=True)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return sorted(value, key=repr)
    if isinstance(value, Sequence) and not isinstance(value, (bytes, bytearray)):
        return list(value)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, (Decimal, Fraction, UUID, os.PathLike)):
        return str(value)
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"{type(value).__name__} cannot be written as JSON")


_ENCODER = json.JSONEncoder(separators=(",", ":"), default=_simpler)


def to_json(value: object, name: str) -> str:
    """`name` is what an error calls the value."""
    try:
        return _ENCODER.encode(value)
    except (TypeError, ValueError, RecursionError):
        return _ENCODER.encode(_plain(value, name, (), lenient=False))


def to_line(rollout: object, index: int, default_id: str) -> bytes:
    if not isinstance(rollout, Mapping):
        raise TypeError(f"rollouts[{index}] must be a mapping, not {type(rollout).__name__}")
    if rollout.get("id") is None:
        rollout = {**rollout, "id": default_id}
    return to_json(rollout, f"rollouts[{index}]").encode() + b"\n"


def to_raw_record(rollout: object, index: int) -> bytes:
    """Its line, after its long texts as they are. The server's default id would depend on batching, so it gets one."""
    if type(rollout) is not dict and not isinstance(rollout, Mapping):
        raise TypeError(f"rollouts[{index}] must be a mapping, not {type(rollout).__name__}")
    rest = dict(rollout)
    if rest.get("id") is None:
        rest["id"] = str(index)
    parts: list[bytes] = []
    for name, head in _RAW_HEADS:
        if (value := rest.get(name)) is None:
            continue
        message = value[0] if type(value) is list and len(value) == 1 and _is_text_message(value[0]) else None
        text = value if message is None else message.get("content")
        if type(text) is str and len(text) >= _LEAST_RAW:
            try:
                encoded = text.encode()
            except UnicodeEncodeError:
                # Only JSON can hold half of a surrogate pair.
                continue
            parts += head % len(encoded), encoded
            rest[name] = None if message is None else [{**message, "content": None}]
    parts += to_json(rest, f"rollouts[{index}]").encode(), b"\n"
    return b"".join(parts)


def _is_text_message(message: object) -> bool:
    return type(message) is dict and all(type(value) is str for value in message.values())


def with_sampling(line: bytes, sampling: str) -> bytes:
    """The server then takes only this very line for a retry of it, however often its id and its text recur."""
    return b'%s,"rollscore_sampling":"%s"}\n' % (line[:-2], sampling.encode())


def is_simple(values: Iterable[object]) -> bool:
    """Whether `writable` would leave all of these as they are. It is far quicker to ask."""
    return set(map(type, values)) <= _SIMPLE


def writable(fields: Mapping[str, object]) -> dict[str, object]:
    """The fields without what JSON cannot hold, such as images. In a list, None keeps the place."""
    return _plain_mapping(fields, "", (), lenient=True)


def _plain(value: object, path: str, parents: tuple[int, ...], *, lenient: bool) -> object:
    if isinstance(value, int) and abs(value) >= _MAX_INTEGER:
        return str(Decimal(value))
    if value is None or isinstance(value, (str, int, float)):
        return value
    try:
        if id(value) in parents or len(parents) > _MAX_NESTING:
            raise TypeError("it contains itself, or is nested too deeply")
        simpler = value if isinstance(value, (dict, list)) else _simpler(value)
    except TypeError as error:
        if lenient:
            return _LEFT_OUT
        raise TypeError(f"{path[:200]}: {error}") from None
    parents = (*parents, id(value))
    if isinstance(simpler, dict):
        return _plain_mapping(simpler, path, parents, lenient=lenient)
    if isinstance(simpler, list):
        items = [_plain(item, f"{path}[{at}]", parents, lenient=lenient) for at, item in enumerate(simpler)]
        return [None if item is _LEFT_OUT else item for item in items]
    return _plain(simpler, path, parents, lenient=lenient)


def _plain_mapping(
    mapping: Mapping[str, object], path: str, parents: tuple[int, ...], *, lenient: bool
) -> dict[str, object]:
    items = ((str(key), _plain(item, f"{path}.{key}", parents, lenient=lenient)) for key, item in mapping.items())
    return {key: item for key, item in items if item is not _LEFT_OUT}
