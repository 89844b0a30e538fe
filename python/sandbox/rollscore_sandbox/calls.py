"""Tests that are a function's arguments and its expected result, as JSON."""

from __future__ import annotations

import json
import math
import re
import reprlib
from collections.abc import Callable
from typing import NamedTuple

# See src/rewards/code/output.ts.
_ROUNDING_ERROR = 1e-9
_LARGEST_EXACT = 2**53


class Call(NamedTuple):
    arguments: list[object]
    accepted: list[object]

    def check(self, function: Callable[..., object], name: str, tolerance: float) -> None:
        shown = ", ".join(map(reprlib.repr, self.arguments))
        result = _as_json(function(*self.arguments))
        if not any(_same(result, expected, tolerance) for expected in self.accepted):
            raise AssertionError(f"{name}({shown}) should be {reprlib.repr(self.accepted[-1])}")


def read_calls(text: str) -> list[Call]:
    reference = json.loads(text)
    return [_call(given, expected) for given, expected in zip(reference["inputs"], reference["outputs"])]


def _call(given: object, expected: object) -> Call:
    if isinstance(given, str):
        arguments = [json.loads(line) for line in given.split("\n") if line.strip()]
        return Call(arguments, [json.loads(expected) if isinstance(expected, str) else expected])
    if not isinstance(given, list):
        raise ValueError(f"an input must be text or a list of arguments, not {reprlib.repr(given)}")
    # APPS and TACO wrap some results in a list, and not others.
    accepted = [expected, *expected] if isinstance(expected, list) and len(expected) == 1 else [expected]
    return Call(list(map(_with_integer_keys, given)), accepted)


def _with_integer_keys(value: object) -> object:
    """Saving them as JSON made text of them."""
    is_numbered = isinstance(value, dict) and all(re.fullmatch(r"0|-?[1-9][0-9]*", key) for key in value)
    return {int(key): item for key, item in value.items()} if isinstance(value, dict) and is_numbered else value


def _as_json(value: object) -> object:
    """What JSON cannot tell apart must not count as different."""
    if isinstance(value, (list, tuple)):
        return [_as_json(item) for item in value]
    if isinstance(value, dict):
        return {key if isinstance(key, str) else json.dumps(key): _as_json(item) for key, item in value.items()}
    return _as_json(value.tolist()) if type(value).__name__ == "ndarray" else value  # type: ignore[attr-defined]


def _same(result: object, expected: object, tolerance: float) -> bool:
    if isinstance(result, bool) or isinstance(expected, bool):
        return result is expected
    if isinstance(expected, (int, float)) and isinstance(result, (int, float)):
        return result == expected or _is_near(result, expected, tolerance)
    if isinstance(expected, list) and isinstance(result, list):
        return len(result) == len(expected) and all(_same(*pair, tolerance) for pair in zip(result, expected))
    if isinstance(expected, dict) and isinstance(result, dict):
        return result.keys() == expected.keys() and all(_same(result[key], expected[key], tolerance) for key in result)
    return result == expected


def _is_near(result: float, expected: float, tolerance: float) -> bool:
    if isinstance(expected, int):
        return (
            abs(expected) < _LARGEST_EXACT
            and expected - 1 < result < expected + 1
            and abs(result - expected) <= min(tolerance, _ROUNDING_ERROR)
        )
    if isinstance(result, int) and (expected.is_integer() or abs(result) >= _LARGEST_EXACT):
        return False
    return math.isclose(result, expected, rel_tol=tolerance, abs_tol=tolerance)
