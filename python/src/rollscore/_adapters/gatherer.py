"""Gathers the rollouts that a trainer scores one by one, and sends each group in one request."""

from __future__ import annotations

import asyncio
import threading
import time
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

from .._http.threads import fail, resolve
from .._records import Rollout, Row, Score
from .backend import Backend, one_each


class _Member(NamedTuple):
    place: int
    rollout: Rollout
    row: Future[Row]
    came_at: float


_lock = threading.Lock()
_open: dict[tuple[object, ...], list[_Member]] = {}


class Gatherer:
    """
    The server would wait for the parts of a group too, but each would hold a connection, a whole step can be waiting,
    and a restart would lose the parts whose groups were not answered yet.
    """

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    async def score(self, rollout: Rollout, size: int, place: int) -> Row:
        """`place` orders the members. A group is given up once none has come for the backend's `timeout`."""
        key = (self._backend.key, rollout.get("task"), rollout.get("step"), rollout["group"])
        own = _Member(place, {**rollout, "group_size": size}, Future(), time.monotonic())
        with _lock:
            members = _open.setdefault(key, [])
            members.append(own)
            whole = _open.pop(key) if len(members) == size else None
        if whole is not None:
            self._send(sorted(whole, key=lambda member: member.place))
        row = asyncio.wrap_future(own.row)
        while _open.get(key) is members:
            left = members[-1].came_at + self._backend.timeout - time.monotonic()
            if left <= 0:
                self._give_up(key, members, size)
            elif (await asyncio.wait([row], timeout=left))[0]:
                break
        return await row

    def _send(self, members: list[_Member]) -> None:
        rollouts = [member.rollout for member in members]
        try:
            self._backend.submit(rollouts).add_done_callback(partial(_hand_out, members))
        except Exception as error:
            for member in members:
                fail(member.row, error)

    def _give_up(self, key: tuple[object, ...], members: list[_Member], size: int) -> None:
        with _lock:
            if _open.get(key) is not members:
                return
            del _open[key]
        message = f"only {len(members)} of the group's {size} rollouts came within the timeout"
        scores = {"its group": Score("failed", code="unavailable", message=message)}
        for member in members:
            resolve(member.row, Row(str(member.place), str(key[-1]), None, None, scores))


def _hand_out(members: list[_Member], rows: Future[list[Row]]) -> None:
    try:
        for member, row in zip(members, one_each(rows.result(), [member.rollout for member in members])):
            resolve(member.row, row)
    except Exception as error:
        for member in members:
            fail(member.row, error)
