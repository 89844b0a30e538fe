"""Runs tests that were written for pytest or unittest. One that cannot be run is never passed over."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Coroutine, Iterator
from types import FunctionType


class CannotRun(BaseException):
    """The reference is at fault. It is not an Exception, so that no test can catch it."""


def run(test: Callable[..., object]) -> None:
    if isinstance(test, type):
        _run_class(test)
    else:
        _run_function(test, lambda: test, [])


def _run_class(kind: type) -> None:
    import unittest

    if not issubclass(kind, unittest.TestCase):
        for name in dir(kind):
            if name.startswith("test") and callable(getattr(kind, name)):
                _run_function(getattr(kind, name), _method_of(kind, name), getattr(kind, "pytestmark", []))
        return
    names = unittest.defaultTestLoader.getTestCaseNames(kind)
    wanted = [name for name in names if not _is_skipped(kind) and not _is_skipped(getattr(kind, name))]
    # This raises the first failure, where a runner would only record it.
    unittest.TestSuite(map(kind, wanted)).debug()


def _is_skipped(test: object) -> bool:
    return bool(getattr(test, "__unittest_skip__", False))


def _method_of(kind: type, name: str) -> Callable[[], Callable[..., object]]:
    def prepared() -> Callable[..., object]:
        instance = kind()
        method: Callable[..., object] = getattr(instance, name)
        setup = getattr(instance, "setup_method", None)
        if setup is not None:
            setup(*[method][: setup.__code__.co_argcount - 1])
        return method

    return prepared


def _run_function(test: object, prepared: Callable[[], Callable[..., object]], inherited: list[object]) -> None:
    import inspect

    marks = [*inherited, *getattr(test, "pytestmark", [])]
    if any(getattr(mark, "name", "") in ("skip", "xfail") for mark in marks):
        return
    tables = [list(_cases(*vars(mark)["args"][:2])) for mark in marks if getattr(mark, "name", "") == "parametrize"]
    for rows in itertools.product(*tables):
        function, arguments = prepared(), {name: value for row in rows for name, value in row.items()}
        try:
            inspect.signature(function).bind(**arguments)
        except TypeError as error:
            name = test.__name__ if isinstance(test, FunctionType) else "a test"
            raise CannotRun(f"{name} cannot be run: {error}; fixtures are not supported") from None
        result = function(**arguments)
        if isinstance(result, Coroutine):
            import asyncio

            asyncio.run(result)


def _cases(names: str | list[str], rows: list[object]) -> Iterator[dict[str, object]]:
    keys = [name.strip() for name in names.split(",") if name.strip()] if isinstance(names, str) else names
    for row in rows:
        values = getattr(row, "values", None) if type(row).__name__ == "ParameterSet" else None
        alone = isinstance(names, str) and len(keys) == 1
        yield dict(zip(keys, values or ([row] if alone else row)))  # type: ignore[arg-type]
