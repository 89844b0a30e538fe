"""Finds the `rollscore` command."""

from __future__ import annotations

import json
import os
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Union
from urllib.parse import urlsplit
from urllib.request import url2pathname

from .._errors import StartupError

Command = Union[str, "os.PathLike[str]", Sequence[str]]

_SCRIPT = Path("dist", "cli", "main.js")


def find_command(given: Command | None) -> list[str]:
    named = given or os.environ.get("ROLLSCORE_COMMAND") or shutil.which("rollscore") or _built_script()
    if isinstance(named, (str, os.PathLike)):
        path = os.fspath(named)
        words = [path] if os.path.isfile(path) else shlex.split(path)
    else:
        words = list(named)
    if not words:
        raise StartupError("the rollscore command is blank")
    if not words[0].endswith((".js", ".mjs")):
        return words
    node = shutil.which("node")
    if node is None:
        raise StartupError(f"{words[0]} needs Node.js, and there is no node on PATH")
    return [node, *words]


def _built_script() -> Path:
    for checkout in _checkouts():
        if (checkout / _SCRIPT).is_file():
            return checkout / _SCRIPT
        if (checkout / "src" / "cli" / "main.ts").is_file():
            raise StartupError(f"rollscore is not built: run `npm ci` in {checkout}")
    raise StartupError(
        "cannot find the rollscore command: pass command, set ROLLSCORE_COMMAND, or put rollscore on PATH"
    )


def _checkouts() -> Iterator[Path]:
    """The checkout that this file is in, and then the one that pip recorded installing it from."""
    yield from list(Path(__file__).resolve().parents)[4:5]
    with suppress(metadata.PackageNotFoundError):
        origin = urlsplit(
            json.loads(metadata.distribution("rollscore").read_text("direct_url.json") or "{}").get("url", "")
        )
        if origin.scheme == "file":
            yield Path(url2pathname(origin.path)).parent
