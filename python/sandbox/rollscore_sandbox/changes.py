"""What a rollout changed in a repository's Python, as far as the guard must know."""

from __future__ import annotations

import glob
import os
import re
import shutil
import sys
import sysconfig
from collections import Counter
from collections.abc import Iterator

_MATCHER = re.compile(rb"\b(?:ANY|Mock|MagicMock|Any\w*|Is[A-Z]\w*|Has[A-Z]\w*|Contains)\b")
_CLASS = re.compile(rb"^\s*class +(\w+)", re.MULTILINE)
_MOCKS_ANY = re.compile(rb"\bmock\b[^\n#]*\b_?ANY\b")


def python_files(tree: str) -> Iterator[str]:
    """From the top, each beginning with a slash. Links, such as that to an environment, are not followed."""
    for folder, inner, names in os.walk(tree):
        inner[:] = [name for name in inner if name not in (".git", ".venv")]
        paths = (os.path.join(folder, name) for name in names if name.endswith(".py"))
        yield from (path[len(tree) :] for path in paths if os.path.isfile(path) and not os.path.islink(path))


class Before:
    """The repository as it was. It is read before anything of the rollout's can run, and then kept in memory."""

    def __init__(self, original: str) -> None:
        self._sources = {path: _read(original + path) for path in python_files(original)}
        self._top = set(os.listdir(original))

    def names(self) -> list[str]:
        """Its own classes, and the matchers that it uses."""
        found = {
            name for text in self._sources.values() for pattern in (_MATCHER, _CLASS) for name in pattern.findall(text)
        }
        return sorted(name.decode().lstrip("_") for name in found)

    def added_lines(self, tree: str) -> dict[str, dict[int, bytes]]:
        """For each file, those of its lines that it did not have, or not so often."""
        added = {}
        for path in python_files(tree):
            old, new = self._sources.get(path, b""), _read(tree + path)
            if old != new:
                more = Counter(new.splitlines()) - Counter(old.splitlines())
                added[tree + path] = {at: line for at, line in enumerate(new.splitlines(), 1) if line in more}
        return added

    def remove_shadows(self, tree: str) -> None:
        """A new module at the top would be imported in the place of Python's or pytest's own, before the guard."""
        installed = [
            sysconfig.get_path("stdlib"),
            *sys.path,
            *glob.glob(f"{glob.escape(tree)}/.venv/lib/*/site-packages"),
        ]
        taken = {
            _stem(os.path.basename(path)) for folder in installed for path in glob.glob(f"{glob.escape(folder)}/*")
        }
        own = {_stem(name) for name in self._top}
        for name in os.listdir(tree):
            path = f"{tree}/{name}"
            if _stem(name) and _stem(name) in taken - own:
                (shutil.rmtree if os.path.isdir(path) and not os.path.islink(path) else os.unlink)(path)


def borrowed_wildcard(added: dict[str, dict[int, bytes]]) -> str | None:
    """Where the tests use ANY too, the guard cannot tell whose it is."""
    for path, lines in added.items():
        for number, line in lines.items():
            if _MOCKS_ANY.search(line):
                return f"{os.path.basename(path)} takes mock.ANY, which equals anything, on line {number}"
    return None


def _stem(name: str) -> str:
    return name.partition(".")[0]


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()
