"""Finds the function or class that each term names, and the convention that it was written for."""

from __future__ import annotations

import difflib
import inspect
import re
from collections.abc import Callable
from types import ModuleType
from typing import TypedDict, Union

from . import modules, sources
from .conventions import (
    areal,
    easyr1,
    loongsage,
    named,
    openrlhf,
    reasoning_gym,
    retrain,
    slime,
    swift,
    trl,
    verifiers,
    verl,
)
from .conventions.base import Spec, Term
from .errors import LoadError

__all__ = ["Term", "load_terms", "registered_rewards"]

Target = Union[Callable[..., object], verifiers.Rubric]

_FILE_USE = re.compile(r"(.+\.py)(?::([^:/\\]+))?")
_MODULE_USE = re.compile(r"([\w.]+):([\w.]+)")
_USUAL_NAMES = ("compute_score", "score")

_CONVENTIONS: dict[str, Callable[[Callable[..., object], Spec], Term]] = {
    "verl": verl.either,
    "verl-batch": verl.Batch,
    "retrain": retrain.Pair,
    "loongsage": loongsage.term,
    "trl": trl.Columns,
    "verl-prompt": verl.WithPrompt,
    "verl-gdpo": verl.Gdpo,
    "verifiers": verifiers.term,
    "slime": slime.term,
    "openrlhf": openrlhf.Queries,
    "easyr1": easyr1.term,
    "swift": swift.term,
    "areal": areal.Workflow,
    "reasoning-gym": reasoning_gym.Entry,
}
# How each convention's parameters begin, where that gives it away.
_OPENINGS = {
    ("args", "sample"): "slime",
    ("args", "samples"): "slime",
    ("queries", "prompts"): "openrlhf",
    ("reward_inputs",): "easyr1",
    ("reward_input",): "easyr1",
    ("prompt", "completions", "prompt_ids"): "areal",
    ("prompt", "completion", "prompt_ids"): "areal",
    ("answer", "entry"): "reasoning-gym",
}
# Otherwise, the parameter that does, wherever it stands.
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
    target: Target
    if match := _FILE_USE.fullmatch(use):
        target = _member(modules.from_file(match[1]), match[2], match[1])
    elif match := _MODULE_USE.fullmatch(use):
        target = _member(modules.by_name(match[1]), match[2], match[1])
    elif use in loongsage.REGISTERED:
        target = loongsage.REGISTERED[use]
    else:
        return None
    if spec.get("convention", "verl") not in _CONVENTIONS:
        raise LoadError(f'{spec["name"]}: unknown convention "{spec["convention"]}". Known: {", ".join(_CONVENTIONS)}')
    return _bound(target, spec)


def _bound(target: Target, spec: Spec) -> Term:
    if isinstance(target, verifiers.Rubric) and not inspect.isclass(target):
        return verifiers.of_rubric(target, spec)
    assert callable(target)
    recognised = _recognise(target)
    fields = None if recognised else named.fields_of(inspect.signature(target), spec)
    if recognised is None and fields is None and (made := _made_by(target, spec)) is not None:
        return _bound(made, {**spec, "options": {}})
    if "convention" in spec:
        return _CONVENTIONS[spec["convention"]](target, spec)
    if recognised == "verl":
        verl.refuse_if_unclear(target, spec)
    if recognised is not None:
        return _CONVENTIONS[recognised](target, spec)
    if fields is None:
        raise LoadError(
            f"{spec['name']}{inspect.signature(target)} follows no known convention. Name its parameters from "
            "completion, reference, prompt, task, metadata and transcript, or set the term's convention to one of "
            f"{', '.join(_CONVENTIONS)}"
        )
    return named.Named(target, spec, fields)


def _made_by(factory: Callable[..., object], spec: Spec) -> Target | None:
    """The reward that a function returns, if it needs nothing but the options and has no room for a rollout."""
    signature = inspect.signature(factory)
    is_open = any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in signature.parameters.values())
    if inspect.iscoroutinefunction(factory) or (is_open and not inspect.isclass(factory)):
        return None
    try:
        signature.bind(**spec["options"])
    except TypeError:
        return None
    made = factory(**spec["options"])
    return made if callable(made) or isinstance(made, verifiers.Rubric) else None


def _member(module: ModuleType, name: str | None, where: str) -> Target:
    own = {
        key: value
        for key, value in vars(module).items()
        if not key.startswith("_")
        and (inspect.isfunction(value) or loongsage.is_reward_class(value) or swift.is_reward_class(value))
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
    if callable(found) or isinstance(found, verifiers.Rubric):
        return found
    nearest = difflib.get_close_matches(name, own, 1)
    hint = f'; did you mean "{nearest[0]}"?' if nearest else "."
    raise LoadError(f'{where}: unknown function "{name}"{hint} Known: {", ".join(own) or "none"}')


def _recognise(target: Callable[..., object]) -> str | None:
    if inspect.isclass(target):
        if issubclass(target, verifiers.Rubric):
            return None
        return "swift" if swift.is_reward_class(target) and not loongsage.is_reward_class(target) else "loongsage"
    names = list(inspect.signature(target).parameters)
    found = next((convention for first, convention in _OPENINGS.items() if (*names[: len(first)],) == first), None)
    found = found or ("verifiers" if verifiers.fits(target, names) else None)
    found = found or next((convention for name, convention in _TELLTALES.items() if name in names), None)
    found = found or ("verl" if names[:1] == ["data_source"] else None)
    # verl passes no prompt.
    return None if found == "verl" and any(named.FIELD_OF.get(name) == "prompt" for name in names) else found
