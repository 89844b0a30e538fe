from __future__ import annotations

import importlib.util
import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TypeVar

from ..errors import BadResult, LoadError
from ..results import Result, each, kind, metrics_of, number, turns_of
from ..rollout import Fields, Rollout
from .base import Reader, Settings, Spec, Term

REGISTERED: dict[str, type] = {}

Class = TypeVar("Class", bound=type)


@dataclass
class Reward:
    final_reward: float
    completion_rewards: list[float] = field(default_factory=list)
    is_valid: bool = True
    is_correct: bool | None = None
    extra_info: Fields = field(default_factory=dict)


class RewardFunction:
    def __init__(self, config: Mapping[str, object] | None = None) -> None:
        self.config = config


def register_reward(name: str) -> Callable[[Class], Class]:
    def register(reward: Class) -> Class:
        if REGISTERED.setdefault(name, reward).__qualname__ != reward.__qualname__:
            raise LoadError(f'the reward "{name}" is registered twice')
        REGISTERED[name] = reward
        return reward

    return register


def stand_in() -> None:
    """Provides the reward modules of LoongSage's package, coda. Its own would load half a trainer."""
    found = importlib.util.find_spec("coda")
    folders = list(found.submodule_search_locations or []) if found else []
    names = {"Reward": Reward, "RewardFunction": RewardFunction, "register_reward": register_reward}
    for name, path in (
        ("coda", folders),
        ("coda.reward", [f"{folder}/reward" for folder in folders]),
        ("coda.reward.base", []),
        ("coda.reward.reward", []),
    ):
        if name == "coda" and found is not None:
            continue
        # With the real folders as its path, helpers such as coda.reward.functions are still found.
        module = sys.modules[name] = ModuleType(name)
        vars(module).update(names, __path__=path)
        parent, _, child = name.rpartition(".")
        if parent in sys.modules:
            setattr(sys.modules[parent], child, module)


def stand_in_for_omegaconf() -> None:
    """LoongSage's rewards import DictConfig to annotate their constructors."""
    if importlib.util.find_spec("omegaconf") is None:
        module = sys.modules["omegaconf"] = importlib.util.module_from_spec(ModuleSpec("omegaconf", None))
        vars(module).update(DictConfig=Settings)


def is_reward_class(value: object) -> bool:
    return inspect.isclass(value) and issubclass(value, RewardFunction)


def _is_class(value: object) -> bool:
    """Unlike `inspect.isclass`, it leaves the value callable with any arguments for mypy."""
    return isinstance(value, type)


def term(target: Callable[..., object], spec: Spec) -> Term:
    name = next((name for name, reward in REGISTERED.items() if reward is target), spec["name"])
    config = Settings({"name": spec["use"] if spec["use"] in REGISTERED else name, **spec["options"]})
    if not _is_class(target):
        return Single(target, spec)
    reward = target(config=config) if "config" in inspect.signature(target).parameters else target(config)
    if config.get("group_rm") or spec.get("scope") == "group":
        if not hasattr(reward, "group_rm"):
            raise LoadError(f"{spec['name']} has no group_rm method")
        return Group(reward.group_rm, spec)
    if not callable(reward):
        raise LoadError(f"{spec['name']} has no __call__ method")
    return Single(reward, spec)


class Single(Term):
    def __init__(self, function: Callable[..., object], spec: Spec) -> None:
        super().__init__(function, spec)
        # Later versions of LoongSage pass a context in the place of a trajectory.
        self._context = ["context"] if "context" in self.signature.parameters else []
        self._context += ["trajectory"] if self.takes("trajectory") else []
        self._limit = {"max_tokens": self.options.get("max_tokens")} if self.takes("max_tokens") else {}

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        (rollout,) = rollouts
        keywords = {**{name: _trajectory(rollout) for name in self._context}, **self._limit}
        keywords = self.with_transcript(keywords, rollouts)
        return self.function(rollout.conversation(), rollout.reference(), **keywords), lambda reward: [
            _read(reward, self.has_threshold)
        ]


class Group(Term):
    scopes = ("group",)

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        returned = self.function(
            [rollout.conversation() for rollout in rollouts],
            rollouts[0].reference(),
            [_trajectory(rollout) for rollout in rollouts],
            **self.with_transcript({}, rollouts),
        )
        return returned, lambda rewards: each(rewards, len(rollouts), lambda one: _read(one, self.has_threshold))


def _trajectory(rollout: Rollout) -> Fields:
    standard = {"prompt_id": rollout.group, "label": rollout.reference(), "metadata": rollout.metadata()}
    return {"trajectory_id": rollout.id, **rollout.record, **standard}


def _read(reward: object, has_threshold: bool) -> Result:
    """Without a verdict, LoongSage takes any reward above 0 as correct. The term's correct_at wins over that."""
    if not hasattr(reward, "final_reward"):
        raise BadResult(f"returned {kind(reward)}, not a Reward")
    extra = getattr(reward, "extra_info", None) or {}
    if not getattr(reward, "is_valid", True):
        return {"failed": "invalid", "message": f"the reward is not valid{f': {extra}' if extra else ''}"}
    value, correct = number(reward.final_reward), getattr(reward, "is_correct", None)
    if correct is None and not has_threshold:
        correct = value > 0
    return {
        "value": value,
        "correct": None if correct is None else bool(correct),
        "metrics": metrics_of(extra) or None,
        "turns": turns_of(getattr(reward, "completion_rewards", None) or []) or None,
    }
