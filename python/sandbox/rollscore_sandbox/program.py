"""The process that runs a model's program. Nothing here is trusted, since the program can change all of it."""

from __future__ import annotations

import atexit
import builtins
import contextlib
import gc
import importlib
import socket
import sys
import threading
import traceback
from types import ModuleType
from typing import TypedDict

from .confine import prepare_for_program
from .link import Link, Operations

FILE = "solution.py"
# What LeetCode has imported for every solution. Loading them here also saves each run the time.
_USUAL = "operator string copy random math typing bisect collections functools heapq itertools"
_USUAL_NAMES = {
    **{
        name: value
        for module in _USUAL.split()
        for name, value in vars(importlib.import_module(module)).items()
        if not name.startswith("_") and not hasattr(builtins, name)
    },
    **{name: importlib.import_module(name) for name in [*_USUAL.split(), "re", "sys"]},
}


class Script(TypedDict):
    program: str
    input: str


def run_script(source: str) -> int:
    """Runs it as `python solution.py` would, without the cost of taking the interpreter apart afterwards."""
    module = _module("__main__")
    status = 0
    try:
        exec(compile(source, FILE, "exec", dont_inherit=True), vars(module))
    except SystemExit as exit:
        status = exit.code if isinstance(exit.code, int) else int(exit.code is not None)
    except BaseException as error:
        print(f"\n{describe(error)}", file=sys.__stderr__)
        status = 1
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    _flush()
    # This flushes the files that it left open.
    vars(module).clear()
    gc.collect()
    _flush()
    return status


def serve(connection: socket.socket) -> int:
    """Loads the program when the referee sends it, and then does what its tests ask."""
    names = vars(_module("solution"))

    def load(prelude: str, source: str, with_usual_names: bool) -> str | None:
        names.update(_USUAL_NAMES if with_usual_names else {})
        try:
            exec(compile(prelude, "setup.py", "exec", dont_inherit=True), names)
            exec(compile(source, FILE, "exec", dont_inherit=True), names)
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


def describe(error: BaseException) -> str:
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == FILE]
    text = " ".join(f"{type(error).__name__}: {error}".rstrip(": ").split())
    return f"{text} (line {lines[-1]})" if lines else text


def _module(name: str) -> ModuleType:
    prepare_for_program()
    sys.argv = [FILE]
    sys.stdin = sys.__stdin__ = open(0, encoding="utf-8", closefd=False)  # type: ignore[misc] # noqa: SIM115
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = FILE
    # As a module and not its dict, the way a script has it.
    vars(module)["__builtins__"] = builtins
    return module


def _flush() -> None:
    for stream in (sys.stdout, sys.__stdout__, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()  # type: ignore[union-attr]
