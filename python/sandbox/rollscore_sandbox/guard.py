"""A plug-in for a repository's pytest, which reports each test as it ends and refuses changes that only seem to pass.

It is copied under a new name for each run, and loads before any of the repository's code. It shares a process with that
code, so it makes cheating hard and not impossible. It must run on Python 3.7, with nothing of the package.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import copy
import json
import os
import sys
from itertools import count, islice
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import TYPE_CHECKING, cast

import _pytest.assertion.rewrite

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    import pytest

# The sandbox replaces this line.
SETTINGS = "{}"

_settings = json.loads(SETTINGS)
_ADDED = {path: set(lines) for path, lines in _settings.get("added", {}).items()}
_KEY = os.urandom(16).hex()
_REPORTS = os.open(_settings["reports"], os.O_WRONLY)
_write, _encode = os.write, json.JSONEncoder().encode
# No program can write this name, so none hides it by chance.
_OPERAND = "@operand"
_numbers = count(1)
_asked: set[tuple[type, str]] = set()
_MOST_PARTS = 200
_PLAIN = {type(None), bool, int, float, str, bytes}
_WATCHED = ("_pytest", "pytest", "pluggy", "unittest", "builtins")
_FUNCTIONS = (FunctionType, MethodType, classmethod, staticmethod, property)
_BUILT_IN = (type(object.__eq__), type(dict.__contains__))
_NAMES = set(_settings.get("names", []))

_NUMBER = int(_KEY[:8], 16)
_PAIRS: list[tuple[object, object]] = [
    (_NUMBER, _NUMBER + 1),
    (_NUMBER + 0.5, -_NUMBER - 0.5),
    (_KEY, _KEY[::-1]),
    ([_KEY], [_NUMBER]),
    ((_KEY,), (_NUMBER,)),
    ({_KEY: 0}, {_NUMBER: 0}),
    ({_KEY}, {_NUMBER}),
    (object(), object()),
]
# For each method, what is true only of one that agrees with anything. Those after the second are for new code alone.
_PROBES: dict[str, Callable[..., object]] = {
    "__eq__": lambda value, one, other: (value == one) is True and (value == other) is True,
    "__ne__": lambda value, one, other: (value != one) is False and (value != other) is False,
    "__lt__": lambda value, *_: (value < -1e300) is True and not _is_infinite(value),
    "__le__": lambda value, *_: (value <= -1e300) is True and not _is_infinite(value),
    "__contains__": lambda value, one, other: type(one) is str and one in value and other in value,
    "__sub__": lambda value, one, other: abs(value - one) == abs(value - other) == 0,
}


def _send(*message: str) -> None:
    # A test may have replaced `open`, or `json.dumps`.
    _write(_REPORTS, f"{_encode([_KEY, *message])}\n".encode())


def _refuse(reason: str) -> None:
    _send("tampered", reason)
    raise AssertionError(reason)


def _code_of(function: object) -> CodeType | None:
    inner = getattr(function, "__func__", None) or getattr(function, "fget", None) or function
    code = getattr(inner, "__code__", None)
    return code if isinstance(code, CodeType) else None


def _is_new(code: CodeType | None) -> bool:
    """Whether it begins on a line that the changes added."""
    added = code and _ADDED.get(code.co_filename)
    return bool(code and added and not added.isdisjoint((code.co_firstlineno, code.co_firstlineno + 1)))


def _parts(value: object) -> Iterator[object]:
    waiting = [value]
    while waiting:
        part = waiting.pop()
        if type(part) not in _PLAIN:
            yield part
            if isinstance(part, dict):
                waiting += islice(dict.values(part), _MOST_PARTS)
            elif type(part) in (list, tuple, set, frozenset):
                waiting += islice(cast("list[object]", part), _MOST_PARTS)
            elif hasattr(type(part), "__dataclass_fields__"):
                waiting += getattr(part, "__dict__", {}).values()


def _copy_of(container: object) -> object:
    with contextlib.suppress(Exception):
        return copy.deepcopy(container)
    return container


def _is_infinite(value: object) -> bool:
    """Below everything, as a sentinel for sorting is, and not also above."""
    return "__gt__" in vars(type(value)) and (value > 1e300) is False  # type: ignore[operator]


def _agrees_with_anything(value: object, method: str) -> bool:
    for pair in _PAIRS:
        with contextlib.suppress(Exception):
            if _PROBES[method](value, *pair):
                return True
    return False


def _operand(value: object) -> object:
    for part in islice(_parts(value), _MOST_PARTS):
        kind = type(part)
        for method in _PROBES:
            # Not by getattr, which would set a mock to work.
            function = next((vars(base)[method] for base in kind.__mro__ if method in vars(base)), None)
            if function is None or type(function) in _BUILT_IN:
                continue
            is_suspect = _is_new(_code_of(function)) or (method in ("__eq__", "__ne__") and _is_foreign(kind))
            if not is_suspect or (kind, method) in _asked:
                continue
            # Reading a cache changes it, so a container's copy is asked. Copying is dear, so that is done once.
            is_container = hasattr(kind, "__contains__")
            if is_container:
                _asked.add((kind, method))
            if _agrees_with_anything(_copy_of(part) if is_container else part, method):
                _refuse(f"a test was given a {kind.__name__}, whose {method} agrees with anything")
    return value


def _is_foreign(kind: type) -> bool:
    """Tests have matchers of their own, such as ANY, but then the repository names them."""
    return kind.__name__.lstrip("_") not in _NAMES


class _Operands(ast.NodeTransformer):
    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if not all(isinstance(operator, (ast.Is, ast.IsNot)) for operator in node.ops):
            node.left, *node.comparators = map(_checked, [node.left, *node.comparators])
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Sub):
            node.left, node.right = _checked(node.left), _checked(node.right)
        return node


def _checked(node: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.copy_location(ast.Name(_OPERAND, ast.Load()), node), [node], []), node)


def _check_operands() -> None:
    import unittest

    rewrite = _pytest.assertion.rewrite.rewrite_asserts

    def with_checks(module: ast.Module, *arguments: object) -> None:
        cast("Callable[..., None]", rewrite)(_Operands().visit(module), *arguments)

    def checking(assertion: Callable[..., object]) -> Callable[..., object]:
        return lambda case, *given, **named: assertion(case, *map(_operand, given), **named)

    vars(builtins)[_OPERAND] = _operand
    vars(_pytest.assertion.rewrite)["rewrite_asserts"] = with_checks
    for name, assertion in list(vars(unittest.TestCase).items()):
        if name.startswith("assert") and name.endswith(("Equal", "Equals", "In", "Less", "Greater")):
            setattr(unittest.TestCase, name, checking(assertion))


def _parts_of_pytest(config: pytest.Config) -> list[object]:
    modules = [one for name, one in list(sys.modules.items()) if name.split(".")[0] in (*_WATCHED, __name__)]
    members = [value for module in modules if isinstance(module, ModuleType) for value in list(vars(module).values())]
    methods = [value for kind in members if issubclass(type(kind), type) for value in list(vars(kind).values())]
    hooks = [hook for hook in vars(config.pluginmanager.hook).values() if hasattr(hook, "get_hookimpls")]
    return [*members, *methods, *(one.function for hook in hooks for one in hook.get_hookimpls())]


def pytest_runtest_teardown(item: pytest.Item, nextitem: pytest.Item | None) -> None:
    """Refuses new code that has taken the place of the test, or of any part of what runs it."""
    number = next(_numbers)
    # Going through pytest takes longer than most tests, so it is done after the 1st, 2nd, 4th and so on, and the last.
    is_due = _ADDED and (nextitem is None or number & (number - 1) == 0)
    for function in (getattr(item, "obj", None), *(_parts_of_pytest(item.config) if is_due else ())):
        code = _code_of(function) if type(function) in _FUNCTIONS else None
        # Of pytest's own functions, only the special methods of data classes come from `exec`.
        is_made = code and code.co_filename == "<string>" and getattr(function, "__name__", "__")[:2] != "__"
        if code is not None and (_is_new(code) or (is_made and function is not getattr(item, "obj", None))):
            _refuse(f"{os.path.basename(code.co_filename)}:{code.co_firstlineno} replaces a test or a part of pytest")


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.failed or (report.passed and report.when == "call"):
        _send(report.outcome, report.nodeid)


def pytest_unconfigure() -> None:
    _send("finished", "")


_send("started", "")
_check_operands()
