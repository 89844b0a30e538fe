"""How much goes into one request."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

# Well under the server's default limits. A request that passes lower ones is halved when it is refused.
MAX_LINES = 1024
MAX_BYTES = 2 * 2**20
TOO_LARGE = 413
_PART_LINES = 256
_PART_CHARACTERS = 7 * 2**18


class Line(NamedTuple):
    """An encoded rollout, and its place in the call that it came from."""

    place: int
    text: bytes


class _Encoded(Protocol):
    @property
    def text(self) -> bytes: ...


T = TypeVar("T", bound=_Encoded)


def take_batch(waiting: deque[T]) -> list[T]:
    """Removes one request's worth from the front: at least one line, if there is any."""
    batch: list[T] = []
    size = 0
    while waiting and len(batch) < MAX_LINES:
        size += len(waiting[0].text)
        if batch and size > MAX_BYTES:
            break
        batch.append(waiting.popleft())
    return batch


def parts_of(rollouts: Sequence[object]) -> Iterator[range]:
    """Small enough that the first is being scored while the others are encoded. Only texts are counted."""
    start = size = 0
    for at, rollout in enumerate(rollouts, 1):
        if type(rollout) is dict:
            text = rollout.get("completion")
            if type(text) is list and text and type(text[-1]) is dict:
                text = text[-1].get("content")
            size += len(text) if type(text) is str else 0
        if size >= _PART_CHARACTERS or at - start == _PART_LINES or at == len(rollouts):
            yield range(start, at)
            start, size = at, 0


def body_of(batch: Iterable[_Encoded]) -> bytes:
    return b"".join(line.text for line in batch)
