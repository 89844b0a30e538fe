"""A reward of group scope, which pays a completion for differing from the others of its group."""

from __future__ import annotations


def novelty(completions: list[str], **columns: object) -> list[float]:
    return [1 / completions.count(completion) for completion in completions]
