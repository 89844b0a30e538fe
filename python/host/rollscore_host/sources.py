"""Keeps a run on the Python code that it started with, whatever happens to the files afterwards."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import decode_source, spec_from_file_location
from types import CodeType

from .errors import is_users

# The text of each of the user's modules, by its path.
texts: dict[str, str] = {}


def use(known: dict[str, str]) -> None:
    """From now on, a module of the user's is read from its file only if no process of this run has read it."""
    texts.update(known)
    compiled = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        if loader.path not in texts and not is_users(loader.path):
            return compiled(loader, name)
        return compile(keep(loader.path), loader.path, "exec", dont_inherit=True)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
    sys.meta_path.append(_Removed)


def keep(path: str) -> str:
    if path not in texts:
        with open(path, "rb") as file:
            texts[path] = decode_source(file.read())
    return texts[path]


def keep_later_imports() -> None:
    """Adds the user's modules that the loaded ones would import only once a function is called."""
    unread = list(texts)
    while unread:
        for path in _imported_by(unread.pop()):
            if path not in texts and is_users(path) and os.path.isfile(path):
                keep(path)
                unread.append(path)


def _imported_by(path: str) -> Iterator[str]:
    try:
        tree = ast.parse(texts[path])
    except SyntaxError:
        return
    for node in ast.walk(tree):
        folders = sys.path
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
            folders = [os.path.normpath(os.path.join(path, *[".."] * node.level))] if node.level else folders
        else:
            continue
        for parts in (name.split(".") for name in names):
            for depth in range(1, len(parts) + 1):
                yield from _files(folders, os.path.join(*parts[:depth]))


def _files(folders: Sequence[str], stem: str) -> Iterator[str]:
    for folder in folders:
        yield os.path.join(folder, stem, "__init__.py")
        yield os.path.join(folder, f"{stem}.py")


class _Removed:
    """Finds a module whose file has gone."""

    @staticmethod
    def find_spec(name: str, folders: Sequence[str] | None = None, _target: object = None) -> ModuleSpec | None:
        path = next((file for file in _files(folders or sys.path, name.rpartition(".")[2]) if file in texts), None)
        return None if path is None else spec_from_file_location(name, path)
