"""Takes lines to /v1/rollouts, and counts what becomes of them."""

from __future__ import annotations

from http.client import HTTPConnection, HTTPResponse

from ._backlog import Copy
from ._batches import TOO_LARGE, body_of
from ._errors import RefusedError
from ._ledger import STORE_HEADER, Ledger
from ._log import warn
from ._records import Receipt, Rejection
from ._replies import receipt_in
from ._transport import NDJSON, Transport

# How a rejection that is only push-back can be told from one that is final.
_FULL_MARKS = ("group.max_open", "group.max_bytes")
_OTHER_STORE = 412


class StoreChangedError(Exception):
    """The lines that are still unanswered must wait until the new store has what came before them."""


class Courier:
    def __init__(self, transport: Transport, ledger: Ledger) -> None:
        self.accepted = 0
        self.duplicates = 0
        self.rejected: list[Rejection] = []
        self._transport = transport
        self._ledger = ledger

    def send(self, batch: list[Copy], store: str | None) -> None:
        while batch:
            try:
                receipt, store = self._post(batch, store)
            except RefusedError as error:
                if error.status != TOO_LARGE:
                    raise
                if len(batch) == 1:
                    return self._reject(batch[0], str(error))
                self.send(batch[: len(batch) // 2], store)
                return self.send(batch[len(batch) // 2 :], store)
            batch = self._count(receipt, batch, store)

    def _post(self, batch: list[Copy], expected: str | None) -> tuple[Receipt, str | None]:
        def take(connection: HTTPConnection, response: HTTPResponse) -> tuple[HTTPResponse, bytes]:
            return response, self._transport.read_all(connection, response)

        target = self._transport.address.target("/v1/rollouts")
        headers = NDJSON if expected is None else {**NDJSON, STORE_HEADER: expected}
        response, body = self._transport.request("POST", target, body_of(batch), headers, take, also=_OTHER_STORE)
        named = response.getheader(STORE_HEADER)
        if response.status == _OTHER_STORE and named == expected:
            raise self._transport.refusal(response.status, body)
        if not self._ledger.notice(expected, named) or response.status == _OTHER_STORE:
            raise StoreChangedError
        return receipt_in(body), named

    def _count(self, receipt: Receipt, batch: list[Copy], store: str | None) -> list[Copy]:
        """Returns the lines that found the server full, to be sent again. Alone, they get a 429 while it still is."""
        turned_away = {rejection.index for rejection in receipt.rejected}
        taken = [copy for index, copy in enumerate(batch) if index not in turned_away]
        if not self._ledger.confirm(taken, store, receipt.duplicates > 0):
            raise StoreChangedError
        self.accepted += receipt.accepted
        self.duplicates += receipt.duplicates
        again = []
        for rejection in receipt.rejected:
            if receipt.accepted > 0 and any(mark in rejection.reason for mark in _FULL_MARKS):
                again.append(batch[rejection.index])
            else:
                self._reject(batch[rejection.index], rejection.reason)
        return again

    def _reject(self, copy: Copy, reason: str) -> None:
        # An upload may last a whole run, and its error comes only at the end.
        warn(f"rollouts[{copy.place}] was rejected: {reason}")
        self.rejected.append(Rejection(copy.place, reason))
        self._ledger.forget([copy])
        copy.answered = True
