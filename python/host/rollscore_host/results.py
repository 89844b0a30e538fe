"""Turns what reward functions return into what rollscore reads."""

from __future__ import annotations

import json
import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import SupportsFloat, Union

from .errors import BadResult, failure

Result = Union[float, None, Mapping[str, object]]

_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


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
        return {"value": number(result[0]), "metrics": metrics_of(dict(list(zip(names, result))[1:])) or None}
    if type(result) is float or not isinstance(result, Mapping):
        return number(result)
    if "score" not in result:
        raise BadResult(f'returned a dict without "score"; it has {", ".join(map(str, result)) or "no keys"}')
    metrics = metrics_of({name: value for name, value in result.items() if name != "score"})
    verdicts = [metrics[name] for name in ("correct", "is_correct", "acc") if metrics.get(name) in (0, 1)]
    answer = result.get("pred")
    return {
        "value": number(result["score"]),
        "correct": bool(verdicts[0]) if verdicts else None,
        "answer": answer if isinstance(answer, str) else None,
        "metrics": metrics or None,
    }


def metrics_of(values: Mapping[str, object]) -> dict[str, float]:
    """Whatever is not a finite number is left out."""
    metrics = {}
    for name, value in values.items():
        if isinstance(value, numbers.Number) or getattr(value, "shape", None) == ():
            try:
                metrics[str(name)] = number(value)
            except BadResult:
                continue
    return metrics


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
