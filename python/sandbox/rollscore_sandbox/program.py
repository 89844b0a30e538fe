"""The process that runs a model's program. Nothing here is trusted, since the program can change all of it."""

from __future__ import annotations

import atexit
import builtins
import contextlib
import gc
import importlib
import sys
import threading
import traceback
from collections.abc import Callable
from types import CodeType, ModuleType

FILE = "solution.py"
# What LeetCode has imported for every solution. Loading them here also saves each run the time.
_USUAL = "operator string copy random math typing bisect collections functools heapq itertools"
USUAL_MODULES = {name: importlib.import_module(name) for name in _USUAL.split()}
# As deep as the graders of APPS and LiveCodeBench allow.
_RECURSION = 600_000


def script(source: str, context: list[str], arguments: list[str]) -> Callable[[], int]:
    """Prepares it to run as `python solution.py` would, without the cost of taking the interpreter apart afterwards."""
    names = vars(new_module("__main__"))
    sys.argv += arguments
    execute = prepared(source, context)

    def run() -> int:
        status = 0
        try:
            execute(names)
        except SystemExit as exit:
            status = exit.code if isinstance(exit.code, int) else int(exit.code is not None)
        except BaseException as error:
            print(f"\n{describe(error)}", file=sys.__stderr__)
            status = 1
        if threading.active_count() > 1:
            threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()
        _flush()
        # This flushes the files that it left open.
        names.clear()
        # A full collection touches many pages, and has nothing more to find until an object has grown old.
        gc.collect(2 if gc.get_objects(2) else 1)
        _flush()
        return status

    return run


def prepared(source: str, context: list[str]) -> Callable[[dict[str, object]], None]:
    """Nothing of the model's runs until the result is called. That is also when a fault in its syntax is raised."""
    before, code = [_compiled(statement, "context.py") for statement in context], _compiled(source, FILE)
    sys.setrecursionlimit(_RECURSION)

    def execute(names: dict[str, object]) -> None:
        if isinstance(code, Exception):
            raise code
        for statement in before:
            # It comes from the prompt or from a draft, and the program may not need it.
            with contextlib.suppress(Exception):
                exec(statement, names)  # type: ignore[arg-type]
        exec(code, names)

    return execute


def _compiled(source: str, name: str) -> CodeType | Exception:
    try:
        return compile(source, name, "exec", dont_inherit=True)
    except Exception as error:
        return error


def describe(error: BaseException) -> str:
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == FILE]
    text = " ".join(f"{type(error).__name__}: {error}".rstrip(": ").split())
    return f"{text} (line {lines[-1]})" if lines else text


def new_module(name: str) -> ModuleType:
    sys.argv = [FILE]
    sys.stdin = sys.__stdin__ = open(0, encoding="utf-8", closefd=False)  # type: ignore[misc] # noqa: SIM115
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = FILE
    # As a module and not its dict, the way a script has it.
    vars(module)["__builtins__"] = builtins
    return module


def _flush() -> None:
    for stream in (sys.stdout, sys.__stdout__, sys.stderr):
        # Cheaper than `suppress`, which every run would pay for.
        try:  # noqa: SIM105
            stream.flush()  # type: ignore[union-attr]
        except Exception:
            pass
