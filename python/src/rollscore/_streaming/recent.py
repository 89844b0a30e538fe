"""A mapping that forgets."""

from __future__ import annotations


class Recent:
    """Holds at least the last `count` keys, and at most twice as many. Keys and values are hashes, to stay small."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._newer: dict[int, int] = {}
        self._older: dict[int, int] = {}

    def get(self, key: int) -> int | None:
        return self._newer.get(key, self._older.get(key))

    def put(self, key: int, value: int = 0) -> None:
        if len(self._newer) >= self._count:
            self._older, self._newer = self._newer, {}
        self._newer[key] = value
