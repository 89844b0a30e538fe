"""Calls between the referee and the program. A plain value is copied. Anything else stays where it is, and is lent."""

from __future__ import annotations

import builtins
import json
import socket
import threading
from collections.abc import Callable, Sequence
from typing import NoReturn, cast

from .values import Encoded, decode, encode, overwrite

Operations = dict[str, Callable[..., object]]

_dump = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_load = json.JSONDecoder().decode


class CannotCross(BaseException):
    """Not an Exception, so that a test cannot mistake it for one that it expects."""


class Link:
    def __init__(
        self,
        connection: socket.socket,
        operations: Operations,
        may_lend: Callable[[object], bool],
        on_break: Callable[[str], NoReturn],
    ) -> None:
        self._connection = connection
        self._lines = connection.makefile("rb")
        self._operations = operations
        self._may_lend = may_lend
        self._on_break = on_break
        self._lock = threading.RLock()
        self._lent: list[object] = []
        self._numbers: dict[int, int] = {}
        self._borrowed: dict[int, Handle] = {}
        self._errors: dict[tuple[str, ...], type[Exception]] = {}

    def ask(self, operation: str, /, *arguments: object, **keywords: object) -> object:
        with self._lock:
            self._send([operation, self._encode([*arguments, *keywords.values()]), list(keywords)])
            kind, first, second = self.serve()
        if kind == "raised":
            raise self._error(first, second, operation)
        given = [*arguments, *keywords.values()]
        for index, changed in cast("list[tuple[int, object]]", second):
            overwrite(given[index], changed)
        return first

    def serve(self) -> tuple[str, object, object]:
        """Answers the other side's calls, up to the reply to our own."""
        while True:
            line = self._lines.readline()
            try:
                kind, first, second = _load(line.decode())
                if kind in ("returned", "raised"):
                    return kind, self._decode(first), self._decode(second)
            except Exception:
                self._on_break("sent what cannot be read" if line else "exited")
            self._send(self._answer(kind, first, second))

    def _answer(self, operation: str, encoded: list[Encoded], names: list[str]) -> list[Encoded]:
        try:
            if operation not in self._operations:
                raise TypeError(f"{operation} is not possible on an object of the tests")
            given = cast("list[object]", self._decode(encoded))
            split = len(given) - len(names)
            result = self._operations[operation](*given[:split], **dict(zip(names, given[split:])))
            after = [(index, self._encode(given[index])) for index, old in enumerate(encoded) if _is_container(old)]
            changed: list[Encoded] = [[index, new] for index, new in after if new != encoded[index]]
            return ["returned", self._encode(result), changed]
        except CannotCross as error:
            return ["raised", self._encode(TypeError), str(error)]
        except Exception as error:
            return ["raised", self._encode(type(error)), str(error)]

    def _send(self, message: Sequence[object]) -> None:
        try:
            self._connection.sendall(f"{_dump(message)}\n".encode())
        except OSError:
            self._on_break("exited")

    def _encode(self, value: object) -> Encoded:
        return encode(value, self._stand_in)

    def _decode(self, encoded: Encoded) -> object:
        return decode(encoded, self._resolve)

    def _stand_in(self, value: object) -> Encoded:
        if isinstance(value, Handle):
            return {"yours": [cast(int, value._Handle__number)]}
        if isinstance(value, type) and issubclass(value, Exception):
            return {"error": [base.__name__ for base in value.__mro__ if issubclass(base, Exception)]}
        if id(value) not in self._numbers:
            if not self._may_lend(value):
                raise CannotCross(f"it passes a {type(value).__name__}, which is not a plain value")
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
        """The standard class of the first name, or one that has the name and only that."""
        standard = getattr(builtins, names[0], None)
        if isinstance(standard, type) and issubclass(standard, Exception):
            return standard
        if names not in self._errors:
            self._errors[names] = type(names[0], (self._error_class(names[1:]),), {})
        return self._errors[names]

    def _error(self, kind: object, message: object, operation: str) -> Exception:
        if not (isinstance(kind, type) and issubclass(kind, Exception)):
            self._on_break("sent what cannot be read")
        # From a call, it would quietly end the loop of a test that maps the function over its cases.
        if issubclass(kind, StopIteration) and operation != "next":
            return RuntimeError("StopIteration")
        # Some standard errors cannot be constructed from a message alone.
        error = kind.__new__(kind)
        error.args = (str(message),)
        return error


def _is_container(encoded: Encoded) -> bool:
    return isinstance(encoded, (list, dict))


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

    def __instancecheck__(self, value: object) -> bool:
        return self.__ask("is_instance", value) is True
