"""The names that tests see: their own, then Python's, and only then the program's. It cannot replace a check."""

from __future__ import annotations

import builtins
import importlib
import importlib.util
from collections.abc import Callable

from .link import Handle
from .snippets import Snippet, has_attribute_read

_ALIASES = {"np": "numpy", "pd": "pandas"}


class Fallbacks(dict[str, object]):
    """Serves as the tests' built-ins."""

    def __init__(self, snippets: list[Snippet], find: Callable[[str], tuple[object, ...]]) -> None:
        super().__init__(vars(builtins))
        self._snippets = snippets
        self._find = find

    def __missing__(self, name: str) -> object:
        # Tests that are appended to a program may count on its imports.
        module = _ALIASES.get(name, name)
        if has_attribute_read(self._snippets, name) and importlib.util.find_spec(module):
            return self.setdefault(name, importlib.import_module(module))
        for value in self._find(name):
            # A plain value is a copy, and may be out of date by the next use.
            return self.setdefault(name, value) if isinstance(value, Handle) else value
        raise KeyError(name)
