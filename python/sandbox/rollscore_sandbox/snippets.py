"""Reads test code: what in it is a test, and which names it expects from elsewhere."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from functools import cached_property

FILE = "tests.py"
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Snippet:
    def __init__(self, source: str) -> None:
        self.source = source
        self.tree = ast.parse(source, FILE)
        self.code = compile(self.tree, FILE, "exec", dont_inherit=True, optimize=0)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.tree))

    def statement_at(self, line: int) -> str:
        spanning = [
            node for node in self.nodes if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0)
        ]
        innermost = spanning[-1]
        return " ".join(" ".join(self.source.split("\n")[innermost.lineno - 1 : innermost.end_lineno]).split())


class Suite:
    """All the test code of one reference."""

    def __init__(self, setup: list[str], sources: list[str]) -> None:
        self.setup = [Snippet(source) for source in setup]
        self.snippets = [Snippet(source) for source in sources]
        nodes = [node for snippet in self.setup + self.snippets for node in snippet.nodes]
        self.read = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
        self.called = _names(node.func for node in nodes if isinstance(node, ast.Call))
        self.with_attributes = _names(node.value for node in nodes if isinstance(node, ast.Attribute))
        self._nodes = nodes

    def tests(self) -> list[list[Snippet]]:
        """A snippet that checks nothing belongs to the next one that does, or to the last."""
        tests: list[list[Snippet]] = []
        waiting: list[Snippet] = []
        for snippet in self.snippets:
            waiting.append(snippet)
            if self.checks(snippet):
                tests.append(waiting)
                waiting = []
        return [*tests[:-1], tests[-1] + waiting] if tests else []

    def checks(self, snippet: Snippet) -> bool:
        run_at_once = (node for top in snippet.tree.body if not isinstance(top, _DEFINITIONS) for node in ast.walk(top))
        return bool(self.uncalled(snippet)) or any(map(_is_check, run_at_once))

    def uncalled(self, snippet: Snippet) -> list[str]:
        """The tests that it defines and leaves for a runner to call."""
        return [node.name for node in snippet.tree.body if isinstance(node, _DEFINITIONS) and self._is_left(node)]

    def builtin_under_test(self) -> str | None:
        """Tests that need no name but built-ins are for a function with such a name. It is the innermost call's."""
        own = {node.id for node in self._nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        if not all(hasattr(builtins, name) for name in self.read - own):
            return None
        calls = [node.func for node in self._nodes if isinstance(node, ast.Call)]
        return next((call.id for call in reversed(calls) if isinstance(call, ast.Name)), None)

    def _is_left(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> bool:
        if isinstance(node, ast.ClassDef):
            return any("Test" in ast.unparse(part) for part in [ast.Name(node.name), *node.bases])
        return (node.name == "check" or node.name.startswith("test")) and node.name not in self.read


def _names(nodes: Iterator[ast.AST]) -> set[str]:
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def _is_check(node: ast.AST) -> bool:
    """An assertion, or a call that is made for no result and so may hold one."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        function = node.value.func
        return function.id != "print" if isinstance(function, ast.Name) else "assert" in ast.unparse(function)
    return isinstance(node, (ast.Assert, ast.Raise, ast.With))
