"""The process that holds the tests and their expected values. It calls the program, and gives the verdicts."""

from __future__ import annotations

import os
import reprlib
import socket
import sys
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType
from typing import NoReturn, Optional, TypedDict, cast

from .calls import Call, read_calls
from .link import CannotCross, Link, Operations
from .report import Report, clip
from .scope import Fallbacks
from .snippets import FILE, Snippet, builtin_under_test

_MODULE = "__main__"


class Tests(TypedDict):
    program: str
    snippets: list[str]
    calls: Optional[str]  # noqa: UP045
    entry_point: Optional[str]  # noqa: UP045
    tolerance: float
    skip: int
    keep_going: bool


def judge(request: Tests, connection: socket.socket, report: Report) -> int:
    try:
        snippets = [Snippet(source) for source in request["snippets"]]
        calls = read_calls(request["calls"]) if request["calls"] else []
    except (SyntaxError, ValueError) as error:
        report.add("bad_reference", f"{type(error).__name__}: {error}")
        return 0
    _Referee(request, snippets, connection, report).judge(calls)
    return 0


class _Referee:
    def __init__(self, request: Tests, snippets: list[Snippet], connection: socket.socket, report: Report) -> None:
        self._request = request
        self._snippets = snippets
        self._report = report
        self._link = _Watched(connection, _OPERATIONS, _may_lend, lambda how: self._end("broke", how))
        sys.modules[_MODULE] = ModuleType(_MODULE)
        self._names = vars(sys.modules[_MODULE])

    def judge(self, calls: list[Call]) -> None:
        entry_point, skip = self._request["entry_point"], self._request["skip"]
        counted = [snippet for snippet in self._snippets if not snippet.only_prepares(entry_point)]
        if not counted and not calls:
            self._end("bad_reference", "the tests check nothing")
        self._report.add("started", str(len(counted) + len(calls)))
        problem = self._link.ask("load", self._request["program"], bool(calls))
        if problem is not None:
            self._end("not_loaded", str(problem))
        self._report.add("loaded")
        self._prepare_names()

        for call in calls[skip:]:
            self._try(partial(self._call, call), None)
        for snippet in self._snippets:
            if snippet not in counted[:skip]:
                self._try(partial(self._run, snippet), snippet, snippet in counted)
        if not self._link.used and skip == 0:
            self._end("bad_reference", "the tests never use the program")

    def _prepare_names(self) -> None:
        self._names["__builtins__"] = Fallbacks(self._snippets, self._find)
        entry_point = self._request["entry_point"] or builtin_under_test(self._snippets)
        if entry_point is not None and hasattr(sys.modules["builtins"], entry_point):
            self._names.update((entry_point, value) for value in self._find(entry_point))
        solution = sys.modules["solution"] = ModuleType("solution")
        vars(solution).update(__getattr__=self._import, __all__=[])
        if any("unittest" in snippet.source for snippet in self._snippets):
            # It would exit, with a status that says nothing of whether any test ran.
            vars(__import__("unittest"))["main"] = lambda *_, **__: None

    def _find(self, name: str) -> tuple[object, ...]:
        return cast("tuple[object, ...]", self._link.ask("find", name))

    def _import(self, name: str) -> object:
        for value in () if name.startswith("__") else self._find(name):
            return value
        raise AttributeError(f"the program does not define {name}")

    def _call(self, call: Call) -> None:
        name = cast(str, self._request["entry_point"])
        # LeetCode's functions are methods.
        found = [getattr(kind(), name, None) for kind in self._find("Solution") if callable(kind)]
        function = next((method for method in found if method is not None), None) or self._import(name)
        call.check(cast("Callable[..., object]", function), name, self._request["tolerance"])

    def _run(self, snippet: Snippet) -> None:
        entry_point = self._request["entry_point"]
        exec(snippet.code, self._names)
        for name in snippet.uncalled(entry_point):
            test = self._names[name]
            if name == "check":
                test(eval(str(entry_point), self._names))
            elif isinstance(test, type):
                _run_class(test)
            else:
                test()

    def _try(self, test: Callable[[], None], snippet: Snippet | None, counts: bool = True) -> None:
        self._link.last = ()
        try:
            test()
        except CannotCross as error:
            self._end("bad_reference", f"a test cannot be run: {error}")
        except BaseException as error:
            outcome, detail = _verdict(error, snippet, self._link.last)
            if not self._link.used:
                self._end("bad_reference", f"a test fails before it uses the program: {detail}")
            if not counts:
                self._end("not_loaded", detail)
            self._report.add(outcome, detail)
            if not self._request["keep_going"]:
                os._exit(0)
        else:
            if counts:
                self._report.add("passed")

    def _end(self, outcome: str, detail: str) -> NoReturn:
        """At once, so that no test can catch it."""
        self._report.add(outcome, detail)
        os._exit(0)


class _Watched(Link):
    used = False
    last: tuple[object, ...] = ()

    def ask(self, operation: str, /, *arguments: object, **keywords: object) -> object:
        self.used = self.used or operation != "load"
        result = super().ask(operation, *arguments, **keywords)
        if operation == "call":
            self.last = (result,)
        return result


def _verdict(error: BaseException, snippet: Snippet | None, last: tuple[object, ...]) -> tuple[str, str]:
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == FILE]
    statement = clip(snippet.statement_at(lines[-1]), 200) if snippet and lines else ""
    if isinstance(error, AssertionError) or type(error).__name__ == "Failed":
        returned = f"; the program returned {reprlib.repr(last[0])}" if last else ""
        return "wrong", f"{statement or error}{returned}"
    text = clip(f"{type(error).__name__}: {' '.join(map(str, error.args))}".rstrip(": "), 180)
    return "memory" if isinstance(error, MemoryError) else "error", f"{text}, in {statement}" if statement else text


def _run_class(kind: type) -> None:
    import unittest

    if issubclass(kind, unittest.TestCase):
        # This raises the first failure, where a runner would only record it.
        unittest.defaultTestLoader.loadTestsFromTestCase(kind).debug()
        return
    for name in vars(kind):
        if name.startswith("test"):
            getattr(kind(), name)()


def _is_tests_own(value: object) -> bool:
    """Such as a list's node. A test class is not, since it may hold the expected values."""
    return type(value).__module__ == _MODULE and not any(name.startswith("test") for name in dir(value))


def _may_lend(value: object) -> bool:
    return callable(value) or isinstance(value, Iterator) or _is_tests_own(value)


def _public(value: object, name: str) -> str:
    if not _is_tests_own(value) or type(name) is not str or name.startswith("_"):
        raise AttributeError(name)
    return name


def _set(value: object, name: str, new: object) -> None:
    if callable(getattr(value, _public(value, name), None)) and hasattr(type(value), name):
        raise AttributeError(f"{name} is a method")
    setattr(value, name, new)


# All that a program can do with what the tests lend it.
_OPERATIONS: Operations = {
    "call": lambda function, *arguments, **keywords: function(*arguments, **keywords),
    "get": lambda value, name: getattr(value, _public(value, name)),
    "set": _set,
    "bool": bool,
    "len": len,
    "iter": iter,
    "next": next,
}
