"""Requests to /v1/score: long lists are split, and single rollouts that wait at the same moment are joined."""

from __future__ import annotations

import re
import threading
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future
from copy import copy
from functools import partial

from .._errors import RefusedError, RollscoreError
from .._records import Rollout, Row
from .._wire.batches import TOO_LARGE, Line, body_of, parts_of, take_batch
from .._wire.encoding import to_raw_record
from .._wire.names import is_one_rollout
from .._wire.replies import rows_in
from .threads import Threads, concatenated, fail, recovered, resolve
from .transport import RAW_TEXTS, Transport

_ROLLOUTS_AT_FAULT = (400, TOO_LARGE)
# Says that calls may be split or joined. A server whose reward compares a call's rollouts refuses it.
_BATCHED = {**RAW_TEXTS, "Rollscore-Batched": "true"}
_WANTS_WHOLE_CALLS = 409
# A part of a group waits on the server for the rest, which must not be left waiting here for a connection.
_CONNECTIONS_FOR_GROUPS = 4096


class ScoreRequests:
    def __init__(self, transport: Transport, connections: int) -> None:
        self._transport = transport
        self._threads = Threads(connections)
        self._lock = threading.Lock()
        self._singles: deque[Line] = deque()
        self._callers: deque[Future[list[Row]]] = deque()
        self._sender_coming = False
        self._whole_calls = False

    def score(self, rollouts: Iterable[Rollout], advantages: bool) -> Future[list[Row]]:
        listed = list(rollouts)
        whole = partial(self._threads.submit, partial(self._send_whole, listed, advantages))
        if listed and (advantages or self._whole_calls):
            return whole()
        if len(listed) == 1:
            line = Line(0, to_raw_record(listed[0], 0))
            if is_one_rollout(listed[0]):
                return recovered(self._join(line), self._wants_whole_calls, whole)
        parts = [self._threads.submit(partial(self._send_part, listed, places)) for places in parts_of(listed)]
        return recovered(concatenated(parts), self._wants_whole_calls, whole)

    def _wants_whole_calls(self, error: BaseException) -> bool:
        if not (isinstance(error, RefusedError) and error.status == _WANTS_WHOLE_CALLS):
            return False
        if error.code == "whole_groups":
            self._threads.most = max(self._threads.most, _CONNECTIONS_FOR_GROUPS)
        self._whole_calls = True
        return True

    def _join(self, line: Line) -> Future[list[Row]]:
        caller: Future[list[Row]] = Future()
        with self._lock:
            self._singles.append(line)
            self._callers.append(caller)
            self._call_sender()
        return caller

    def _call_sender(self) -> None:
        if self._singles and not self._sender_coming:
            self._threads.run(self._send_waiting)
            self._sender_coming = True

    def _send_waiting(self) -> None:
        with self._lock:
            self._sender_coming = False
            calls = [(line, self._callers.popleft()) for line in take_batch(self._singles)]
            self._call_sender()
        self._send_joined([(line, caller) for line, caller in calls if not caller.cancelled()])

    def _send_joined(self, calls: list[tuple[Line, Future[list[Row]]]]) -> None:
        """Halves a request until a bad rollout stands alone, so that it fails no other caller."""
        if not calls:
            return
        try:
            rows = self._send([line for line, _ in calls], batched=True)
        except Exception as error:
            if len(calls) == 1 or not (isinstance(error, RefusedError) and error.status in _ROLLOUTS_AT_FAULT):
                for _, caller in calls:
                    # Raising one error in many callers would pile their tracebacks onto it.
                    fail(caller, copy(error) if isinstance(error, RollscoreError) else error)
                return
        else:
            if len(calls) == 1:
                return resolve(calls[0][1], rows)
            # The server's `--map` can make a whole group of any record, and then rows cannot be matched by place.
            if len(rows) == len(calls):
                for (_, caller), row in zip(calls, rows):
                    resolve(caller, [row])
                return
        self._send_joined(calls[: len(calls) // 2])
        self._send_joined(calls[len(calls) // 2 :])

    def _send_part(self, rollouts: list[Rollout], places: range) -> list[Row]:
        lines = deque(_encoded(rollouts, places))
        return [row for batch in iter(partial(take_batch, lines), []) for row in self._send_halving(batch)]

    def _send_halving(self, batch: list[Line]) -> list[Row]:
        try:
            return self._send(batch, batched=True)
        except RefusedError as error:
            if error.status != TOO_LARGE or len(batch) == 1:
                raise
        return self._send_halving(batch[: len(batch) // 2]) + self._send_halving(batch[len(batch) // 2 :])

    def _send_whole(self, rollouts: list[Rollout], advantages: bool) -> list[Row]:
        try:
            return self._send(_encoded(rollouts, range(len(rollouts))), advantages=advantages)
        except RefusedError as error:
            if error.status != TOO_LARGE:
                raise
            which = "with advantages" if advantages else "to a reward that compares rollouts"
            advice = f"a call {which} is never split, since that could cut a group; send fewer groups"
            raise RefusedError(f"{error}; {advice}", error.status, error.field) from None

    def _send(self, batch: list[Line], *, advantages: bool = False, batched: bool = False) -> list[Row]:
        target = self._transport.address.target("/v1/score", advantages="true" if advantages else None)
        try:
            return rows_in(self._transport.post(target, body_of(batch), _BATCHED if batched else RAW_TEXTS))
        except RefusedError as error:
            named = re.fullmatch(r"line (\d+)", error.field or "")
            if named is None:
                raise
            field = f"rollouts[{batch[int(named[1]) - 1].place}]"
            raise RefusedError(str(error).replace(named[0], field, 1), error.status, field) from None


def _encoded(rollouts: list[Rollout], places: range) -> list[Line]:
    return [Line(place, to_raw_record(rollouts[place], place)) for place in places]
