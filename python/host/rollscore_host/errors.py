"""Says what went wrong in terms of the user's own files."""

from __future__ import annotations

import os
import sys
import traceback

_HOST_FOLDER = os.path.dirname(os.path.abspath(__file__))
_LIBRARY_FOLDER = os.path.dirname(os.__file__)
_MAX_SHOWN = 20
_shown: set[tuple[type, str]] = set()


class LoadError(Exception):
    """Bad configuration, in words for the user."""


class BadResult(Exception):
    """What a function returned cannot be read as a score."""


def failure(error: BaseException) -> dict[str, str]:
    """The first error from each place is also logged in full."""
    if isinstance(error, BadResult):
        return {"failed": "bad_result", "message": str(error)}
    frames = _frames(error)
    own = [frame for frame in frames if not _is_library(frame.filename)] or frames
    place = f" ({own[-1].filename}:{own[-1].lineno})" if own else ""
    if (type(error), place) not in _shown and len(_shown) < _MAX_SHOWN:
        _shown.add((type(error), place))
        os.write(2, _traceback(error).encode(errors="backslashreplace"))
    code = "crashed" if isinstance(error, (SystemExit, MemoryError)) else "threw"
    return {"failed": code, "message": f"{type(error).__name__}: {_text(error)[:1500]}{place}"}


def describe_at_load(error: BaseException) -> str:
    hint = (
        f"\nThe interpreter is {sys.executable}; choose another with --python."
        if isinstance(error, ImportError)
        else ""
    )
    return f"a Python reward failed to load:\n{_traceback(error).rstrip()}{hint}"


def _traceback(error: BaseException) -> str:
    lines = [*traceback.format_list(_frames(error)), *traceback.format_exception_only(type(error), error)]
    return "".join(["Traceback (most recent call last):\n", *lines])


def _frames(error: BaseException) -> list[traceback.FrameSummary]:
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if not frame.filename.startswith((_HOST_FOLDER, "<frozen"))][-30:]


def is_users(path: str) -> bool:
    return path.endswith(".py") and not _is_library(path) and not path.startswith(_HOST_FOLDER)


def _is_library(path: str) -> bool:
    return path.startswith((_LIBRARY_FOLDER + os.sep, "<")) or "-packages" + os.sep in path


def _text(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return "an error that cannot be shown"
