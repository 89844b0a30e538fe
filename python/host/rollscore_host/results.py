"""Turns what reward functions return into what rollscore reads."""

from __future__ import annotations

import json
import math
import numbers
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import SupportsFloat, TypedDict, Union

from .errors import BadResult, failure

Result = Union[float, None, Mapping[str, object]]

_MOST_WARNINGS = 20
_warned: set[str] = set()
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


class Details(TypedDict):
    metrics: dict[str, float] | None
    turns: list[float] | None


def to_json(results: list[Result] | Result) -> str:
    # One number is by far the usual result, and the encoder costs more than a cheap reward.
    if type(results) is list and len(results) == 1 and type(results[0]) is float:
        return f"[{results[0]!r}]"
    return _encode(results)


def number(value: object) -> float:
    """Takes NumPy's and torch's scalars too."""
    if value is None or isinstance(value, (str, bytes)) or not isinstance(value, (float, int, SupportsFloat)):
        raise BadResult(f"returned {kind(value)}, not a number")
    try:
        result = float(value)
    except Exception as error:
        raise BadResult(f"returned {kind(value)}, which is not one number: {error}") from error
    if not math.isfinite(result):
        raise BadResult(f"returned {result}; a value must be finite")
    return result


def number_or_dict(result: object) -> Result:
    """verl's form: a dict has the value under "score", and its other numbers are metrics. A tuple begins with it."""
    if isinstance(result, tuple) and result:
        names = getattr(result, "_fields", None) or map(str, range(len(result)))
        return {"value": number(result[0]), **details_of(dict(list(zip(names, result))[1:]))}
    if type(result) is float or not isinstance(result, Mapping):
        return number(result)
    if "score" not in result:
        raise BadResult(f'returned a dict without "score"; it has {", ".join(map(str, result)) or "no keys"}')
    details = details_of({name: value for name, value in result.items() if name != "score"})
    metrics = details["metrics"] or {}
    verdicts = [metrics[name] for name in ("correct", "is_correct", "acc") if metrics.get(name) in (0, 1)]
    answer = result.get("pred")
    return {
        "value": number(result["score"]),
        "correct": bool(verdicts[0]) if verdicts else None,
        "answer": answer if isinstance(answer, str) else None,
        **details,
    }


def details_of(others: Mapping[str, object]) -> Details:
    """What a result has besides its value. A number under "turns" is a count, and so a metric."""
    rest = dict(others)
    turns = turns_of(rest.pop("turns")) if _is_list(rest.get("turns")) else None
    return {"metrics": metrics_of(rest) or None, "turns": turns}


def turns_of(rewards: object) -> list[float]:
    if not isinstance(rewards, Iterable):
        raise BadResult(f"returned {kind(rewards)} for its turns, not a list")
    return [number(reward) for reward in rewards]


def metrics_of(values: Mapping[str, object]) -> dict[str, float]:
    """Whatever is not a finite number is left out."""
    metrics = {}
    for name, value in values.items():
        if isinstance(value, numbers.Number) or getattr(value, "shape", None) == ():
            try:
                metrics[str(name)] = number(value)
            except BadResult:
                continue
        elif _is_list(value) and name not in _warned and len(_warned) < _MOST_WARNINGS:
            _warned.add(name)
            advice = 'call rewards for each turn "turns"'
            print(f'a reward returned a list as "{name}", which rows do not keep; {advice}', file=sys.stderr)
    return metrics


def _is_list(value: object) -> bool:
    return isinstance(value, (list, tuple)) or bool(getattr(value, "shape", ()))


def each(results: object, count: int, read: Callable[[object], Result]) -> list[Result]:
    """Reads a list of results. The wrong length fails them all, since nothing says which is missing."""
    if (
        isinstance(results, (str, bytes, Mapping, set))
        or not isinstance(results, Iterable)
        or getattr(results, "shape", None) == ()
    ):
        raise BadResult(f"returned {kind(results)}, not a list")
    items = list(results)
    if len(items) != count:
        raise BadResult(f"returned {len(items)} results for {count} rollouts")
    return [_one(item, read) for item in items]


def kind(value: object) -> str:
    return "None" if value is None else f"a {type(value).__name__}"


def _one(item: object, read: Callable[[object], Result]) -> Result:
    try:
        return read(item)
    except BadResult as error:
        return failure(error)
