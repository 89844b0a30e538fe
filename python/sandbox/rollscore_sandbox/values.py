"""Plain values as JSON. What is read back is built from the standard types alone, so it compares as they do."""

from __future__ import annotations

import datetime
import sys
from collections import Counter, OrderedDict, deque, namedtuple
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Union, cast

Encoded = Union[None, bool, int, float, str, list["Encoded"], dict[str, "Encoded"]]

_SCALARS = frozenset({type(None), bool, int, float, str})
_TYPES = {kind.__name__: kind for kind in (bool, int, float, complex, str, bytes, list, tuple, set, dict, type(None))}
_Parts = Callable[..., Iterable[object]]


def _numpy_array(items: object, dtype: str, shape: tuple[int, ...]) -> object:
    import numpy

    return numpy.array(items, dtype=dtype).reshape(shape)


def _named_tuple(fields: list[str], *items: object) -> object:
    kind: Callable[..., object] = namedtuple("Row", fields, rename=True)  # type: ignore[misc]
    return kind(*items)


def _gathered(kind: Callable[[Iterable[object]], object]) -> Callable[..., object]:
    return lambda *items: kind(items)


def _flat(mapping: dict[object, object]) -> list[object]:
    return [part for item in mapping.items() for part in item]


def _paired(kind: Callable[[dict[object, object]], object]) -> Callable[..., object]:
    return lambda *parts: kind(dict(zip(parts[::2], parts[1::2])))


# A type, how to take a value of it apart, and how to put one together. Subclasses come before their bases.
_FORMS: list[tuple[type, _Parts, Callable[..., object]]] = [
    (tuple, iter, _gathered(tuple)),
    (Counter, _flat, _paired(Counter)),
    (OrderedDict, _flat, _paired(OrderedDict)),
    (dict, _flat, _paired(dict)),
    (set, iter, _gathered(set)),
    (frozenset, iter, _gathered(frozenset)),
    (deque, iter, _gathered(deque)),
    (bytes, lambda value: [value.hex()], bytes.fromhex),
    (bytearray, lambda value: [value.hex()], bytearray.fromhex),
    (complex, lambda value: [value.real, value.imag], complex),
    (range, lambda value: [value.start, value.stop, value.step], range),
    (slice, lambda value: [value.start, value.stop, value.step], slice),
    (Decimal, lambda value: [str(value)], Decimal),
    (Fraction, lambda value: [value.numerator, value.denominator], Fraction),
    (datetime.datetime, lambda value: [value.isoformat()], datetime.datetime.fromisoformat),
    (datetime.date, lambda value: [value.isoformat()], datetime.date.fromisoformat),
    (datetime.time, lambda value: [value.isoformat()], datetime.time.fromisoformat),
    (datetime.timedelta, lambda value: [value.days, value.seconds, value.microseconds], datetime.timedelta),
]
_BUILDERS: dict[str, Callable[..., object]] = {
    **{kind.__name__: build for kind, _, build in _FORMS},
    "namedtuple": _named_tuple,
    "ndarray": _numpy_array,
    "type": _TYPES.__getitem__,
}


def encode(value: object, other: Callable[[object], Encoded]) -> Encoded:
    """`other` stands in for whatever is not plain."""
    if isinstance(value, list):
        return [item if type(item) in _SCALARS else encode(item, other) for item in value]
    if value is None or isinstance(value, (int, float, str)):
        return value
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return {"namedtuple": encode([list(value._fields), *value], other)}
    for kind, parts, _ in _FORMS:
        if isinstance(value, kind):
            return {kind.__name__: encode(list(parts(value)), other)}
    for name, kind in _TYPES.items():
        if value is kind:
            return {"type": [name]}
    numpy = sys.modules.get("numpy")
    if numpy is not None and isinstance(value, numpy.generic):
        return encode(value.item(), other)
    if numpy is not None and isinstance(value, numpy.ndarray):
        return {"ndarray": encode([value.tolist(), value.dtype.str, value.shape], other)}
    return other(value)


def decode(encoded: Encoded, other: Callable[[str, list[object]], object]) -> object:
    if isinstance(encoded, list):
        return [item if type(item) in _SCALARS else decode(item, other) for item in encoded]
    if not isinstance(encoded, dict):
        return encoded
    ((tag, content),) = encoded.items()
    parts = cast("list[object]", decode(content, other))
    return _BUILDERS[tag](*parts) if tag in _BUILDERS else other(tag, parts)


def overwrite(target: object, source: object) -> None:
    """Gives a container the contents that the other side left in its copy."""
    if isinstance(target, (list, bytearray)) and isinstance(source, type(target)):
        target[:] = source
    elif isinstance(target, (dict, set)) and isinstance(source, (dict, set)):
        target.clear()
        target.update(source)
    elif isinstance(target, deque) and isinstance(source, deque):
        target.clear()
        target.extend(source)
    elif type(target).__name__ == "ndarray":
        target[...] = source  # type: ignore[index]
