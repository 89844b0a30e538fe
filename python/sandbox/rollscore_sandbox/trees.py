"""Copies a repository, and puts its test files back. No link is ever followed."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from fnmatch import fnmatchcase

# History is large, an environment is mounted and not copied, and a cache may not match its source.
_ENVIRONMENT = "/.venv"
_NEVER_COPIED = ("/.git", _ENVIRONMENT, "__pycache__")

Choice = Callable[[str], bool]


def matcher(patterns: list[str] | tuple[str, ...]) -> Choice:
    """A pattern with a slash is for a path from the top. One without is for a name at any depth."""
    paths = [f"/{pattern.strip('/')}" for pattern in patterns if "/" in pattern]
    names = [pattern for pattern in patterns if "/" not in pattern]
    return lambda path: (
        any(fnmatchcase(path, pattern) for pattern in paths)
        or any(fnmatchcase(os.path.basename(path), pattern) for pattern in names)
    )


_is_never_copied = matcher(_NEVER_COPIED)


def copy(source: str, target: str, owner: int | None, chosen: Choice | None = None, at: str = "") -> None:
    """With `chosen`, only those paths and what is under them. Whatever is in their way is replaced."""
    for entry in os.scandir(source + at):
        path = f"{at}/{entry.name}"
        if _is_never_copied(path) or os.path.ismount(target + path):
            continue
        wanted = chosen is None or chosen(path)
        if entry.is_dir(follow_symlinks=False):
            if wanted:
                _make_folder(target, path, owner)
            copy(source, target, owner, None if wanted else chosen, path)
        elif wanted and (entry.is_symlink() or entry.is_file()):
            _make_folder(target, at, owner)
            shutil.copy2(entry.path, target + path, follow_symlinks=False)
            _give(target + path, owner)


def remove(tree: str, chosen: Choice, at: str = "") -> None:
    for entry in list(os.scandir(tree + at)):
        path = f"{at}/{entry.name}"
        if os.path.ismount(entry.path) or path == _ENVIRONMENT:
            continue
        is_folder = entry.is_dir(follow_symlinks=False)
        if chosen(path) or _is_never_copied(path):
            (shutil.rmtree if is_folder else os.unlink)(entry.path)
        elif is_folder:
            remove(tree, chosen, path)


def _make_folder(tree: str, path: str, owner: int | None) -> None:
    if path == "":
        return
    _make_folder(tree, os.path.dirname(path).rstrip("/"), owner)
    if os.path.islink(tree + path) or os.path.isfile(tree + path):
        os.unlink(tree + path)
    if not os.path.isdir(tree + path):
        os.mkdir(tree + path)
        _give(tree + path, owner)


def _give(path: str, owner: int | None) -> None:
    if owner is not None:
        os.lchown(path, owner, owner)
