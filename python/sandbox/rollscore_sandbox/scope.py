"""The names that tests see: their own, then Python's, and only then the program's. It cannot replace a check."""

from __future__ import annotations

import builtins
import importlib
import importlib.util
import math
from collections import Counter
from collections.abc import Callable

from .link import Handle
from .snippets import Suite

_ALIASES = {"np": "numpy", "pd": "pandas"}
# What tests compare with, and forget to import.
_COMPARERS = {"isclose": math.isclose, "fabs": math.fabs, "Counter": Counter}


class Fallbacks(dict[str, object]):
    """Serves as the tests' built-ins."""

    def __init__(self, suite: Suite, entry_point: str | None, find: Callable[[str], tuple[object, ...]]) -> None:
        # Without an entry point, a Counter may be what was asked for.
        comparers = _COMPARERS if entry_point else {"isclose": math.isclose}
        super().__init__({**vars(builtins), **comparers})
        self.pop(entry_point or suite.builtin_under_test() or "", None)
        self._suite = suite
        self._find = find

    def __missing__(self, name: str) -> object:
        # Tests that are appended to a program may count on its imports.
        module = _ALIASES.get(name, name)
        if name in self._suite.with_attributes - self._suite.called and importlib.util.find_spec(module):
            return self.setdefault(name, importlib.import_module(module))
        for value in self._find(name):
            # A plain value is a copy, and may be out of date by the next use.
            return self.setdefault(name, value) if isinstance(value, Handle) else value
        raise KeyError(name)
