"""Plain values as JSON. What is read back is built from the standard types alone, so it compares as they do."""

from __future__ import annotations

import contextlib
import datetime
import operator
import sys
from collections import Counter, OrderedDict, deque, namedtuple
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePath
from typing import Union, cast

Encoded = Union[None, bool, int, float, str, list["Encoded"], dict[str, "Encoded"]]

_SCALARS = frozenset({type(None), bool, int, float, str})
_TYPES = (bool, int, float, complex, str, bytes, list, tuple, set, dict, type(None))
_CONSTANTS: dict[str, object] = {"...": ..., **{kind.__name__: kind for kind in _TYPES}}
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
    (type({}.keys()), iter, lambda *keys: dict.fromkeys(keys).keys()),
    (PurePath, lambda value: [str(value)], Path),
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
    "constant": _CONSTANTS.__getitem__,
}


_MUTABLE = (list, dict, set, deque, bytearray)


class Crossing:
    """The values of one call and its reply. Both sides number the containers alike, so that each keeps its identity."""

    def __init__(self, stand_in: Callable[[object], Encoded], resolve: Callable[[str, list[object]], object]) -> None:
        self._stand_in = stand_in
        self._resolve = resolve
        self._containers: list[object] = []
        self._numbers: dict[int, int] = {}

    def encode(self, value: object) -> Encoded:
        if isinstance(value, _MUTABLE) or _is_array(value):
            if id(value) in self._numbers:
                return {"same": [self._numbers[id(value)]]}
            self._add(value)
        return self._encode_anew(value)

    def decode(self, encoded: Encoded) -> object:
        if isinstance(encoded, list):
            items: list[object] = []
            self._add(items)
            items += self._decode_all(encoded)
            return items
        if not isinstance(encoded, dict):
            return encoded
        if next(iter(encoded)) not in _MUTABLE_TAGS:
            return self._decode_anew(encoded)
        number = self._add(None)
        value = self._containers[number] = self._decode_anew(encoded)
        self._numbers[id(value)] = number
        return value

    def contents(self) -> list[list[object]]:
        return [_contents(container) for container in self._containers]

    def changes(self, before: list[list[object]]) -> list[Encoded]:
        """The containers that no longer hold what they did."""
        return [
            [number, self._encode_anew(container)]
            for number, (old, container) in enumerate(zip(before, list(self._containers)))
            if len(new := _contents(container)) != len(old) or not all(map(operator.is_, old, new))
        ]

    def apply(self, changes: list[tuple[int, Encoded]]) -> None:
        for number, encoded in changes:
            _overwrite(self._containers[number], self._decode_anew(encoded))

    def _add(self, container: object) -> int:
        self._numbers[id(container)] = len(self._containers)
        self._containers.append(container)
        return len(self._containers) - 1

    def _encode_all(self, items: Iterable[object]) -> list[Encoded]:
        return [item if type(item) in _SCALARS else self.encode(item) for item in items]  # type: ignore[misc]

    def _decode_all(self, items: list[Encoded]) -> list[object]:
        return [item if type(item) in _SCALARS else self.decode(item) for item in items]

    def _encode_anew(self, value: object) -> Encoded:
        if isinstance(value, list):
            return self._encode_all(value)
        if value is None or isinstance(value, (int, float, str)):
            return value
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return {"namedtuple": self._encode_all([tuple(value._fields), *value])}
        for kind, parts, _ in _FORMS:
            if isinstance(value, kind):
                return {kind.__name__: self._encode_all(parts(value))}
        for name, constant in _CONSTANTS.items():
            if value is constant:
                return {"constant": [name]}
        numpy = sys.modules.get("numpy")
        if numpy is not None and isinstance(value, numpy.generic):
            return self.encode(value.item())
        if numpy is not None and _is_array(value):
            array = numpy.asarray(value)
            return {"ndarray": self._encode_all([tuple(array.ravel().tolist()), array.dtype.str, array.shape])}
        return self._stand_in(value)

    def _decode_anew(self, encoded: Encoded) -> object:
        if not isinstance(encoded, dict):
            return self._decode_all(cast("list[Encoded]", encoded))
        ((tag, content),) = encoded.items()
        parts = self._decode_all(cast("list[Encoded]", content))
        if tag == "same":
            return self._containers[cast(int, parts[0])]
        return _BUILDERS[tag](*parts) if tag in _BUILDERS else self._resolve(tag, parts)


_MUTABLE_TAGS = {"ndarray", *(kind.__name__ for kind, _, _ in _FORMS if issubclass(kind, _MUTABLE))}


def _is_array(value: object) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(value, numpy.ndarray) and value.dtype.names is None


def _contents(container: object) -> list[object]:
    if isinstance(container, dict):
        return [*container, *container.values()]
    # An array's items are made anew each time, so it always counts as changed.
    return [object()] if _is_array(container) else list(cast("Iterable[object]", container))


def _overwrite(target: object, source: object) -> None:
    if isinstance(target, (list, bytearray)) and isinstance(source, type(target)):
        target[:] = source
    elif isinstance(target, (dict, set)) and isinstance(source, (dict, set)):
        target.clear()
        target.update(source)
    elif isinstance(target, deque) and isinstance(source, deque):
        target.clear()
        target.extend(source)
    elif _is_array(target) and _is_array(source):
        with contextlib.suppress(ValueError):
            target[...] = source  # type: ignore[index]
