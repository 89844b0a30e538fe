"""Calls between the referee and the program. A plain value is copied. Anything else stays where it is, and is lent."""

from __future__ import annotations

import json
import socket
import sys
import threading
from collections.abc import Callable, Sequence
from typing import NoReturn, cast

from .values import Crossing, Encoded

Operations = dict[str, Callable[..., object]]

_dump = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_load = json.JSONDecoder().decode


class Link:
    def __init__(self, connection: socket.socket, operations: Operations, on_break: Callable[[str], NoReturn]) -> None:
        self._connection = connection
        self._lines = connection.makefile("rb")
        self._operations = operations
        self._on_break = on_break
        self._lock = threading.RLock()
        self._lent: list[object] = []
        self._numbers: dict[int, int] = {}
        self._borrowed: dict[int, Handle] = {}
        self._errors: dict[tuple[str, ...], type[Exception]] = {}

    def ask(self, operation: str, /, *arguments: object, **keywords: object) -> object:
        crossing = Crossing(self._stand_in, self._resolve)
        with self._lock:
            self._send([operation, crossing.encode((*arguments, *keywords.values())), list(keywords)])
            outcome, encoded, changes = self.serve()
        try:
            result = crossing.decode(encoded)
            crossing.apply(changes)
            if outcome == "returned":
                return result
            kind, details = cast("tuple[type[Exception], tuple[object, ...]]", result)
            # Some standard errors cannot be constructed from their arguments alone.
            error = kind.__new__(kind) if issubclass(kind, Exception) else TypeError()
            error.args = details
            goes_on = operation == "next" or self.passes_on(kind)
        except Exception:
            self._on_break("sent what cannot be read")
        raise error if goes_on else RuntimeError(kind.__name__)

    def passes_on(self, error: type[Exception]) -> bool:
        return True

    def serve(self) -> tuple[str, Encoded, list[tuple[int, Encoded]]]:
        """Answers the other side's calls, up to the reply to our own."""
        while True:
            line = self._lines.readline()
            try:
                kind, first, second = _load(line.decode())
            except Exception:
                self._on_break("sent what cannot be read" if line else "exited")
            if kind in ("returned", "raised"):
                return kind, first, second
            self._send(self._answer(kind, first, second))

    def _answer(self, operation: str, encoded: Encoded, names: list[str]) -> list[Encoded]:
        crossing = Crossing(self._stand_in, self._resolve)
        before: list[list[object]] = []
        try:
            given = cast("tuple[object, ...]", crossing.decode(encoded))
            before = crossing.contents()
            if operation not in self._operations:
                raise TypeError(f"{operation} is not possible on an object of the tests")
            split = len(given) - len(names)
            outcome, result = "returned", self._operations[operation](*given[:split], **dict(zip(names, given[split:])))
        except Exception as error:
            outcome, result = "raised", (type(error), error.args)
        return [outcome, crossing.encode(result), crossing.changes(before)]

    def _send(self, message: Sequence[object]) -> None:
        try:
            self._connection.sendall(f"{_dump(message)}\n".encode())
        except OSError:
            self._on_break("exited")

    def _stand_in(self, value: object) -> Encoded:
        if isinstance(value, Handle):
            return {"yours": [cast(int, value._Handle__number)]}
        if isinstance(value, type) and issubclass(value, Exception):
            bases = [base for base in value.__mro__ if issubclass(base, Exception)]
            return {"error": [f"{base.__module__}:{base.__name__}" for base in bases]}
        if id(value) not in self._numbers:
            self._numbers[id(value)] = len(self._lent)
            self._lent.append(value)
        return {"mine": [self._numbers[id(value)], type(value).__name__]}

    def _resolve(self, tag: str, parts: list[object]) -> object:
        if tag == "error":
            return self._error_class(tuple(map(str, parts)))
        number = cast(int, parts[0])
        if tag == "yours":
            return self._lent[number]
        return self._borrowed.setdefault(number, Handle(self, number, str(parts[1])))

    def _error_class(self, names: tuple[str, ...]) -> type[Exception]:
        """This side's class of the first name, or one that has the name and only that."""
        module, _, name = names[0].partition(":")
        known = getattr(sys.modules.get(module), "__dict__", {}).get(name)
        if isinstance(known, type) and issubclass(known, Exception):
            return known
        if names not in self._errors:
            self._errors[names] = type(name, (self._error_class(names[1:]),), {"__module__": module})
        return self._errors[names]


def kind_of(handle: Handle) -> str:
    return cast(str, handle._Handle__kind)


class Handle:
    """An object of the other side. It equals only itself, and has no order and no arithmetic."""

    __slots__ = ("__kind", "__link", "__number")

    def __init__(self, link: Link, number: int, kind: str) -> None:
        for name, value in (("link", link), ("number", number), ("kind", kind)):
            object.__setattr__(self, f"_Handle__{name}", value)

    def __ask(self, operation: str, /, *arguments: object, **keywords: object) -> object:
        return cast(Link, self.__link).ask(operation, self, *arguments, **keywords)

    def __repr__(self) -> str:
        return f"<{self.__kind}>"

    def __getattr__(self, name: str) -> object:
        # Libraries look for such names to let an object take over a comparison.
        if name.startswith("__") and name not in ("__name__", "__doc__"):
            raise AttributeError(name)
        return self.__ask("get", name)

    def __setattr__(self, name: str, value: object) -> None:
        self.__ask("set", name, value)

    def __call__(self, /, *arguments: object, **keywords: object) -> object:
        return self.__ask("call", *arguments, **keywords)

    def __bool__(self) -> bool:
        return self.__ask("bool") is True

    def __len__(self) -> object:
        return self.__ask("len")

    def __str__(self) -> str:
        return cast(str, self.__ask("str"))

    def __iter__(self) -> object:
        return self.__ask("iter")

    def __next__(self) -> object:
        return self.__ask("next")

    def __getitem__(self, key: object) -> object:
        return self.__ask("get_item", key)

    def __setitem__(self, key: object, value: object) -> None:
        self.__ask("set_item", key, value)

    def __contains__(self, item: object) -> bool:
        return self.__ask("contains", item) is True

    def __enter__(self) -> object:
        return self.__ask("enter")

    def __exit__(self, *_: object) -> None:
        # It is told of no error, and so cannot swallow one.
        self.__ask("exit")

    def __instancecheck__(self, value: object) -> bool:
        return self.__ask("is_instance", value) is True
