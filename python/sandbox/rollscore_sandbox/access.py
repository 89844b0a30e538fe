"""What the tests and the program may do with each other's objects."""

from __future__ import annotations

import io
import re
import socket
from collections.abc import Callable, Iterable
from typing import NoReturn, cast

from .link import Handle, Link, Operations, kind_of
from .snippets import Suite

TESTS_MODULE = "__main__"
# Asked of what should be text, a set or an array, these would let any object say yes.
_PREDICATES = {"startswith", "endswith", "all", "any", "is_integer"} | {
    name for name in dir(str) + dir(set) if name.startswith("is")
}


class ProgramLink(Link):
    """The referee's end."""

    def __init__(self, connection: socket.socket, suite: Suite, on_break: Callable[[str], NoReturn]) -> None:
        super().__init__(connection, _OPERATIONS, on_break)
        self._suite = suite
        # Whether anything that happened since loading can be the program's doing.
        self.used = False
        self.last_result: tuple[object, ...] = ()

    def ask(self, operation: str, /, *arguments: object, **keywords: object) -> object:
        self.used = self.used or operation != "load"
        if operation == "contains" and not self._is_expected(arguments[0]):
            return any(item == arguments[1] for item in cast("Iterable[object]", arguments[0]))
        if operation == "get" and arguments[1] in _PREDICATES and not self._is_expected(arguments[0]):
            raise TypeError(f"{arguments[0]!r} is not a plain value, and cannot be asked {arguments[1]}")
        result = super().ask(operation, *arguments, **keywords)
        if operation == "call":
            self.last_result = (result,)
        return result

    def passes_on(self, error: type[Exception]) -> bool:
        # From a call, it would quietly end the loop of a test that maps the function over its cases.
        return not issubclass(error, StopIteration) or "StopIteration" in self._suite.read

    def _is_expected(self, value: object) -> bool:
        """Whether it is of a class that the tests construct by name."""
        kind = kind_of(cast(Handle, value))
        return kind[:1].isupper() and kind in self._suite.called


def _public(value: object, name: str) -> str:
    """Of such as a list's node. A test class may hold the expected values, and much else leads to the tests' frames."""
    kind = type(value)
    is_tests_own = kind.__module__ == TESTS_MODULE and not any(member.startswith("test") for member in dir(kind))
    is_open = is_tests_own or kind in (io.StringIO, io.BytesIO, re.Pattern, re.Match)
    if not is_open or type(name) is not str or name.startswith("_"):
        raise AttributeError(f"{name} cannot be reached on the tests' {kind.__name__}")
    return name


def _set(value: object, name: str, new: object) -> None:
    if callable(getattr(type(value), _public(value, name), None)):
        raise AttributeError(f"{name} is a method")
    setattr(value, name, new)


_OPERATIONS: Operations = {
    "call": lambda function, /, *arguments, **keywords: function(*arguments, **keywords),
    "get": lambda value, name: getattr(value, _public(value, name)),
    "set": _set,
    "bool": bool,
    "len": len,
    "iter": iter,
    "next": next,
}
