"""Imports the user's code as their trainer would have."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType

from . import sources
from .errors import LoadError

_by_path: dict[Path, ModuleType] = {}
_AFTER_LIBRARY = next((index for index, folder in enumerate(sys.path) if folder.endswith("-packages")), len(sys.path))


def search(folders: list[str]) -> None:
    """Adds folders ahead of installed packages but behind the standard library, which a math.py must not hide."""
    sys.path[_AFTER_LIBRARY:_AFTER_LIBRARY] = [folder for folder in folders if folder not in sys.path]


def by_name(name: str) -> ModuleType:
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name is None or not f"{name}.".startswith(f"{error.name}."):
            raise
        raise LoadError(
            f'there is no module "{name}" beside the configuration, in the working folder, on PYTHONPATH '
            f"or installed for {sys.executable}"
        ) from error
    # It counts as the user's own even if it is installed.
    if str(getattr(module, "__file__", "")).endswith(".py"):
        sources.keep(str(module.__file__))
    return module


def from_file(file: str) -> ModuleType:
    path = Path(file)
    if file not in sources.texts and not path.is_file():
        raise LoadError(f"there is no file {file}")
    if path not in _by_path:
        sources.keep(file)
        _make_way(path.parent)
        search([os.getcwd()])
        search([str(path.parent)])
        _by_path[path] = _imported(path) or _import(path)
    return _by_path[path]


def _make_way(folder: Path) -> None:
    """Two rewards may each have a utils.py. Each must import its own, so the earlier one's is forgotten."""
    others = {path.parent for path in _by_path} - {folder}
    for name, module in list(sys.modules.items()) if others else []:
        top = name.partition(".")[0]
        file = Path(vars(module).get("__file__") or "") if isinstance(module, ModuleType) else Path()
        is_theirs = any(file == other / f"{top}.py" or other / top in file.parents for other in others)
        if is_theirs and ((folder / f"{top}.py").is_file() or (folder / top / "__init__.py").is_file()):
            del sys.modules[name]
    if others:
        sys.path[:] = [entry for entry in sys.path if entry != str(folder)]


def _imported(path: Path) -> ModuleType | None:
    """Another of the user's modules may have imported it, and it must not run twice."""
    named = (module for name, module in list(sys.modules.items()) if name.rpartition(".")[2] == path.stem)
    return next((module for module in named if getattr(module, "__file__", None) == str(path)), None)


def _import(path: Path) -> ModuleType:
    try:
        return _alone(path)
    except ImportError as error:
        if "relative import" not in str(error):
            raise
    # Only now is its package loaded, since that may be a whole trainer.
    root = path.parent
    while (root.parent / "__init__.py").is_file():
        root = root.parent
    search([str(root.parent)])
    return importlib.import_module(".".join(path.relative_to(root.parent).with_suffix("").parts))


def _alone(path: Path) -> ModuleType:
    # Under its own name its functions can be pickled for a process pool.
    taken = path.stem in sys.modules or "." in path.stem
    found = None if taken else importlib.util.find_spec(path.stem)
    name = path.stem if found is not None and found.origin == str(path) else f"_reward_{len(sys.modules)}"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise LoadError(f"{path} cannot be imported")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module
