"""The program's end of its link to the referee."""

from __future__ import annotations

import builtins
import re
import socket
import sys

from .link import Link, Operations
from .program import USUAL_MODULES, describe, new_module, prepared

_USUAL_NAMES = {
    **{
        name: value
        for module in USUAL_MODULES.values()
        for name, value in vars(module).items()
        if not name.startswith("_") and not hasattr(builtins, name)
    },
    **USUAL_MODULES,
    "re": re,
    "sys": sys,
}


def serve(connection: socket.socket) -> int:
    """Loads the program when the referee sends it, and then does what its tests ask."""
    names = vars(new_module("solution"))

    def load(prelude: str, source: str, context: list[str], with_usual_names: bool) -> str | None:
        names.update(_USUAL_NAMES if with_usual_names else {})
        try:
            exec(compile(prelude, "setup.py", "exec", dont_inherit=True), names)
            prepared(source, context)(names)
        except BaseException as error:
            return describe(error)
        return None

    def find(name: str) -> tuple[object, ...]:
        return (names[name],) if name in names else ()

    operations: Operations = {
        "load": load,
        "find": find,
        "call": lambda function, /, *arguments, **keywords: function(*arguments, **keywords),
        "get": getattr,
        "set": setattr,
        "bool": bool,
        "len": len,
        "str": str,
        "iter": iter,
        "next": next,
        "get_item": lambda container, key: container[key],
        "set_item": lambda container, key, value: container.__setitem__(key, value),
        "contains": lambda container, item: item in container,
        "enter": lambda manager: manager.__enter__(),
        "exit": lambda manager: manager.__exit__(None, None, None),
        "is_instance": lambda kind, value: isinstance(value, kind),
    }
    Link(connection, operations, on_break=lambda _: sys.exit()).serve()
    return 0
