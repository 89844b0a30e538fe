"""Finds the function or class that each term names, and the convention that it was written for."""

from __future__ import annotations

import difflib
import inspect
import re
from collections.abc import Callable
from types import ModuleType
from typing import TypedDict

from . import modules, sources
from .conventions import loongsage, named, retrain, trl, verl
from .conventions.base import Spec, Term
from .errors import LoadError

__all__ = ["Term", "load_terms", "registered_rewards"]

_FILE_USE = re.compile(r"(.+\.py)(?::([^:/\\]+))?")
_MODULE_USE = re.compile(r"([\w.]+):([\w.]+)")
_USUAL_NAMES = ("compute_score", "score")

_CONVENTIONS: dict[str, Callable[[Callable[..., object], Spec], Term]] = {
    "verl": verl.either,
    "verl-batch": verl.Batch,
    "retrain": retrain.Pair,
    "loongsage": loongsage.term,
    "trl": trl.Columns,
}
# The parameter that gives each convention away.
_TELLTALES = {
    "solution_strs": "verl-batch",
    "solution_str": "verl",
    "completions": "trl",
    "completion_ids": "trl",
    "prompts": "trl",
    "messages": "loongsage",
}


class Load(TypedDict, total=False):
    plugins: list[str]
    path: list[str]
    terms: list[Spec]
    sources: dict[str, str]


def load_terms(request: Load) -> list[Term | None]:
    sources.use(request.get("sources", {}))
    modules.search(request["path"])
    loongsage.stand_in()
    if request["plugins"]:
        loongsage.stand_in_for_omegaconf()
    for path in request["plugins"]:
        modules.from_file(path)
    terms = [_term(spec) for spec in request["terms"]]
    if "sources" not in request:
        sources.keep_later_imports()
    return terms


def registered_rewards() -> list[dict[str, object]]:
    return [
        {"name": name, "description": (reward.__doc__ or "A Python reward.").strip().split("\n")[0], "options": []}
        for name, reward in loongsage.REGISTERED.items()
    ]


def _term(spec: Spec) -> Term | None:
    use = spec["use"]
    target: Callable[..., object]
    if match := _FILE_USE.fullmatch(use):
        target = _member(modules.from_file(match[1]), match[2], match[1])
    elif match := _MODULE_USE.fullmatch(use):
        target = _member(modules.by_name(match[1]), match[2], match[1])
    elif use in loongsage.REGISTERED:
        target = loongsage.REGISTERED[use]
    else:
        return None
    convention = spec.get("convention") or _recognise(target)
    return _named(target, spec) if convention is None else _CONVENTIONS[convention](target, spec)


def _member(module: ModuleType, name: str | None, where: str) -> Callable[..., object]:
    own = {
        key: value
        for key, value in vars(module).items()
        if not key.startswith("_")
        and (inspect.isfunction(value) or loongsage.is_reward_class(value))
        and value.__module__ == module.__name__
    }
    if name is None:
        usual = [key for key in _USUAL_NAMES if callable(getattr(module, key, None))]
        candidates = usual[:1] or [key for key, value in own.items() if inspect.isclass(value)] or list(own)
        if len(candidates) != 1:
            advice = (
                f"{', '.join(candidates)}; name one, as in {where}:{candidates[0]}" if candidates else "no function"
            )
            raise LoadError(f"{where} defines {advice}")
        name = candidates[0]

    found: object = module
    for key in name.split("."):
        found = getattr(found, key, None)
    found = found if found is not None else loongsage.REGISTERED.get(name)
    if callable(found):
        return found
    nearest = difflib.get_close_matches(name, own, 1)
    hint = f'; did you mean "{nearest[0]}"?' if nearest else "."
    raise LoadError(f'{where}: unknown function "{name}"{hint} Known: {", ".join(own) or "none"}')


def _recognise(target: Callable[..., object]) -> str | None:
    if inspect.isclass(target):
        return "loongsage"
    names = list(inspect.signature(target).parameters)
    found = next((convention for name, convention in _TELLTALES.items() if name in names), None)
    found = found or ("verl" if names[:1] == ["data_source"] else None)
    # verl passes no prompt.
    return None if found == "verl" and any(named.FIELD_OF.get(name) == "prompt" for name in names) else found


def _named(target: Callable[..., object], spec: Spec) -> Term:
    signature = inspect.signature(target)
    fields = named.fields_of(signature, spec)
    if fields is None:
        raise LoadError(
            f"{spec['name']}{signature} follows no known convention. Name its parameters from completion, reference, "
            f"prompt, task, metadata and transcript, or set the term's convention to one of {', '.join(_CONVENTIONS)}"
        )
    return named.Named(target, spec, fields)
