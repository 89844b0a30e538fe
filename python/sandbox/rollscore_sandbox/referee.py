"""The process that holds the tests and their expected values. It calls the program, and gives the verdicts."""

from __future__ import annotations

import contextlib
import os
import reprlib
import socket
import sys
import traceback
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import NoReturn, Optional, TypedDict, cast

from . import runner
from .access import TESTS_MODULE, ProgramLink
from .calls import Call, read_calls
from .report import Report, clip
from .scope import Fallbacks
from .snippets import FILE, Snippet, Suite


class Tests(TypedDict):
    program: str
    context: list[str]
    prelude: list[str]
    setup: list[str]
    snippets: list[str]
    calls: Optional[str]  # noqa: UP045
    entry_point: Optional[str]  # noqa: UP045
    tolerance: float
    skip: int
    keep_going: bool


def run_tests(request: Tests, connection: socket.socket, report: Report) -> int:
    try:
        suite = Suite(request["prelude"] + request["setup"], request["snippets"])
        calls = read_calls(request["calls"]) if request["calls"] else []
    except (SyntaxError, ValueError) as error:
        report.add("bad_reference", f"{type(error).__name__}: {error}")
        return 0
    _Referee(request, suite, connection, report).run_tests(calls)
    return 0


class _Referee:
    def __init__(self, request: Tests, suite: Suite, connection: socket.socket, report: Report) -> None:
        self._request = request
        self._suite = suite
        self._report = report
        self._link = ProgramLink(connection, suite, lambda how: self._end("broke", how))
        self._names = self._namespace()
        self._running: Snippet | None = None

    def run_tests(self, calls: list[Call]) -> None:
        request, coded = self._request, self._suite.tests()
        tests = [*(partial(self._call, call) for call in calls), *(partial(self._run, test) for test in coded)]
        if not tests:
            self._end("bad_reference", "the tests check nothing")
        self._report.add("started", str(len(tests)))
        prelude = "\n".join(request["prelude"])
        problem = self._link.ask("load", prelude, request["program"], request["context"], bool(calls))
        if problem is not None:
            self._end("not_loaded", str(problem))
        outcome, detail = self._try(partial(self._run, self._suite.setup))
        if outcome != "passed":
            self._end("not_loaded", detail)
        self._report.add("loaded")

        # Later tests may need what those of earlier runs defined.
        for snippet in (snippet for test in coded[: request["skip"]] for snippet in test):
            with contextlib.suppress(Exception):
                self._run([] if self._suite.checks(snippet) else [snippet])
        for test in tests[request["skip"] :]:
            outcome, detail = self._try(test)
            self._report.add(outcome, detail)
            if outcome != "passed" and not request["keep_going"]:
                return
        if self._is_untouched():
            self._end("bad_reference", "the tests never use the program")

    def _namespace(self) -> dict[str, object]:
        module = sys.modules[TESTS_MODULE] = ModuleType(TESTS_MODULE)
        vars(module)["__builtins__"] = Fallbacks(self._suite, self._request["entry_point"], self._find)
        solution = sys.modules["solution"] = ModuleType("solution")
        vars(solution).update(__getattr__=self._import, __all__=[])
        if "unittest" in self._suite.read:
            # It would exit, with a status that says nothing of whether any test ran.
            vars(__import__("unittest"))["main"] = lambda *_, **__: None
        return vars(module)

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

    def _run(self, snippets: list[Snippet]) -> None:
        entry_point = self._request["entry_point"]
        for self._running in snippets:
            try:
                exec(self._running.code, self._names)
            except SystemExit as exit:
                # Only the tests themselves can have raised it.
                assert not exit.code, "the tests exited with a failure"
            for name in self._suite.uncalled(self._running):
                test = cast("Callable[..., object]", self._names.get(name))
                if name == "check" and entry_point is not None:
                    test(eval(entry_point, self._names))
                elif name == "check":
                    raise runner.CannotRun("the tests define check, and there is no entry_point to call it with")
                else:
                    runner.run(test)

    def _try(self, test: Callable[[], None]) -> tuple[str, str]:
        self._link.last_result, self._running = (), None
        try:
            test()
        except runner.CannotRun as error:
            self._end("bad_reference", str(error))
        except BaseException as error:
            outcome, detail = _verdict(error, self._running, self._link.last_result)
            # An error that came from the program has no name.
            if isinstance(error, ModuleNotFoundError) and error.name:
                self._end("bad_reference", f"the tests need a module that is not installed: {error.name}")
            if self._is_untouched():
                self._end("bad_reference", f"a test fails before it uses the program: {detail}")
            return outcome, detail
        return "passed", ""

    def _is_untouched(self) -> bool:
        return not self._link.used and self._request["skip"] == 0

    def _end(self, outcome: str, detail: str) -> NoReturn:
        """At once, so that no test can catch it."""
        self._report.add(outcome, detail)
        os._exit(0)


def _verdict(error: BaseException, snippet: Snippet | None, last: tuple[object, ...]) -> tuple[str, str]:
    statement = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        # A frame may be of a function that another snippet defined.
        with contextlib.suppress(IndexError):
            statement = (
                clip(snippet.statement_at(line), 200) if snippet and frame.f_code.co_filename == FILE else statement
            )
    if isinstance(error, AssertionError) or type(error).__name__ == "Failed":
        returned = f"; the program returned {reprlib.repr(last[0])}" if last else ""
        return "wrong", f"{statement or error}{returned}"
    text = f"{type(error).__name__}: {' '.join(map(str, error.args))}".rstrip(": ")
    text = clip(
        text.replace("'Handle' object", "the program's object").replace("'Handle'", "the program's object"), 180
    )
    return "memory" if isinstance(error, MemoryError) else "error", f"{text}, in {statement}" if statement else text
