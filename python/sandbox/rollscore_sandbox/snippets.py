"""Reads test code: what in it is a test, and which names it expects from elsewhere."""

from __future__ import annotations

import ast
import builtins
from functools import cached_property

FILE = "tests.py"
_DECLARATIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign)


class Snippet:
    def __init__(self, source: str) -> None:
        self.source = source
        self.tree = ast.parse(source, FILE)
        self.code = compile(self.tree, FILE, "exec", dont_inherit=True, optimize=0)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.tree))

    def uncalled(self, entry_point: str | None) -> list[str]:
        """The tests that it defines and leaves for a runner to call: `check`, `test…` functions and test classes."""
        defined = [
            node.name
            for node in self.tree.body
            if (isinstance(node, ast.FunctionDef) and _is_test(node, entry_point))
            or (isinstance(node, ast.ClassDef) and any(_is_test(member, None, 1) for member in node.body))
        ]
        called = {
            node.func.id
            for statement in self.tree.body
            if not isinstance(statement, (ast.FunctionDef, ast.ClassDef))
            for node in ast.walk(statement)
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
        }
        return [name for name in defined if name not in called]

    def only_prepares(self, entry_point: str | None) -> bool:
        return all(isinstance(node, _DECLARATIONS) for node in self.tree.body) and not self.uncalled(entry_point)

    def statement_at(self, line: int) -> str:
        spanning = [
            node for node in self.nodes if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0)
        ]
        innermost = spanning[-1]
        return " ".join(" ".join(self.source.split("\n")[innermost.lineno - 1 : innermost.end_lineno]).split())


def _is_test(node: ast.stmt, entry_point: str | None, parameters: int = 0) -> bool:
    if not isinstance(node, ast.FunctionDef):
        return False
    if node.name == "check":
        return entry_point is not None
    return node.name.startswith("test") and len(node.args.args) - len(node.args.defaults) == parameters


def has_attribute_read(snippets: list[Snippet], name: str) -> bool:
    return any(
        isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == name
        for snippet in snippets
        for node in snippet.nodes
    )


def builtin_under_test(snippets: list[Snippet]) -> str | None:
    """Tests that call nothing but built-ins are for a function with such a name. It is the innermost call's."""
    calls = [
        node.func.id
        for snippet in snippets
        for node in snippet.nodes
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    ]
    return calls[-1] if calls and all(hasattr(builtins, name) for name in calls) else None
