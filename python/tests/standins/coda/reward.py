"""Stands in for LoongSage, which is not on PyPI: the names that the adapter imports, for tests and for mypy."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Callable, TypeVar

Class = TypeVar("Class", bound=type)
registered: dict[str, type] = {}


@dataclass
class Reward:
    final_reward: float
    is_valid: bool = True
    is_correct: bool | None = None
    extra_info: Mapping[str, object] = field(default_factory=dict)


class RewardFunction:
    def __init__(self, config: Mapping[str, object]) -> None:
        self.config = config


def register_reward(name: str) -> Callable[[Class], Class]:
    def register(reward: Class) -> Class:
        registered[name] = reward
        return reward

    return register
