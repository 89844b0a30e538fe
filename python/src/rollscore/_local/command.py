"""Finds the `rollscore` command."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Union

from .._errors import StartupError

Command = Union[str, "os.PathLike[str]", Sequence[str]]

_PACKAGE = Path(__file__).resolve().parents[1]
_SCRIPT = Path("dist", "cli", "main.js")


def find_command(given: Command | None) -> list[str]:
    named = given or os.environ.get("ROLLSCORE_COMMAND")
    if not named:
        return own_command()
    if isinstance(named, (str, os.PathLike)):
        path = os.fspath(named)
        words = [path] if os.path.isfile(path) else shlex.split(path)
    else:
        words = list(named)
    if not words:
        raise StartupError("the rollscore command is blank")
    return [_node(), *words] if words[0].endswith((".js", ".mjs")) else words


def own_command() -> list[str]:
    """The wheel's, or that of the checkout where the install is editable."""
    for root in (_PACKAGE / "_product", _PACKAGE.parent.parent.parent):
        if (root / _SCRIPT).is_file():
            return [_node(), str(root / _SCRIPT)]
    raise StartupError("rollscore is not built: run `npm ci` in its checkout, or set ROLLSCORE_COMMAND")


def with_own_python() -> dict[str, str]:
    """The environment, in which Python rewards see the caller's own packages."""
    return {**os.environ, "ROLLSCORE_PYTHON": os.environ.get("ROLLSCORE_PYTHON") or sys.executable}


def _node() -> str:
    carried = _PACKAGE / "_product" / "node" / "node"
    node = str(carried) if carried.is_file() else shutil.which("node")
    if node is None:
        raise StartupError("this install of rollscore has no Node of its own, and there is no node on PATH")
    return node
