"""Takes lines to /v1/rollouts, and counts what becomes of them."""

from __future__ import annotations

import time
from http.client import HTTPConnection, HTTPResponse

from .._errors import RefusedError
from .._http.retry import Attempts
from .._http.transport import NDJSON, NoRoomError, Transport
from .._log import warn
from .._records import Receipt, Rejection
from .._wire.batches import TOO_LARGE, body_of
from .._wire.replies import receipt_in
from .backlog import Copy
from .resend_buffer import STORE_HEADER, ResendBuffer

_ROUND_SECONDS = 1.0
_OTHER_STORE = 412


class StoreChangedError(Exception):
    """The lines that are still unanswered must wait until the new store has what came before them."""


class Sender:
    """Once a line finds no room, the rest of its group is left unanswered too, until the next round."""

    def __init__(self, transport: Transport, buffer: ResendBuffer) -> None:
        self.accepted = 0
        self.duplicates = 0
        self.rejected: list[Rejection] = []
        self._transport = transport
        self._buffer = buffer
        self._blocked: set[object] = set()
        self._next_round = 0.0
        self._stalled: Attempts | None = None

    @property
    def seconds_to_next_round(self) -> float:
        return max(0.0, self._next_round - time.monotonic())

    def start_round(self) -> None:
        self._blocked.clear()

    def send(self, batch: list[Copy], store: str | None) -> None:
        batch = [copy for copy in batch if copy.naming.family not in self._blocked]
        if not batch:
            return
        try:
            return self._count(batch, *self._post(batch, store))
        except NoRoomError as error:
            self._stalled = self._stalled or self._transport.attempts()
            if self._stalled.seconds_left <= 0:
                raise error.refusal from None
            # Fewer may fit, unless this round has already found the server full.
            if self._blocked or len(batch) == 1:
                return self._block(batch)
        except RefusedError as error:
            if error.status != TOO_LARGE:
                raise
            if len(batch) == 1:
                return self._reject(batch[0], str(error))
        self.send(batch[: len(batch) // 2], store)
        self.send(batch[len(batch) // 2 :], store)

    def _post(self, batch: list[Copy], expected: str | None) -> tuple[Receipt, set[int], str | None]:
        def take(connection: HTTPConnection, response: HTTPResponse) -> tuple[HTTPResponse, bytes]:
            return response, self._transport.read_all(connection, response)

        target = self._transport.address.target("/v1/rollouts")
        headers = NDJSON if expected is None else {**NDJSON, STORE_HEADER: expected}
        response, body = self._transport.request("POST", target, body_of(batch), headers, take, also=_OTHER_STORE)
        named = response.getheader(STORE_HEADER)
        if response.status == _OTHER_STORE and named == expected:
            raise self._transport.refusal(response.status, body)
        if not self._buffer.notice(expected, named) or response.status == _OTHER_STORE:
            raise StoreChangedError
        return *receipt_in(body), named

    def _count(self, batch: list[Copy], receipt: Receipt, without_room: set[int], store: str | None) -> None:
        turned_away = {rejection.index for rejection in receipt.rejected}
        taken = [copy for index, copy in enumerate(batch) if index not in turned_away]
        if not self._buffer.confirm(taken, store):
            raise StoreChangedError
        self.accepted += receipt.accepted
        self.duplicates += receipt.duplicates
        self._stalled = None
        for rejection in receipt.rejected:
            if rejection.index in without_room:
                self._block([batch[rejection.index]])
            else:
                self._reject(batch[rejection.index], rejection.reason)

    def _block(self, copies: list[Copy]) -> None:
        if not self._blocked:
            self._next_round = time.monotonic() + _ROUND_SECONDS
        self._blocked.update(copy.naming.family for copy in copies)

    def _reject(self, copy: Copy, reason: str) -> None:
        # An upload may last a whole run, and its error comes only at the end.
        warn(f"rollouts[{copy.place}] was rejected: {reason}")
        self.rejected.append(Rejection(copy.place, reason))
        self._buffer.forget([copy])
        copy.answered = True
