"""One call's rollouts on their way to /v1/rollouts."""

from __future__ import annotations

import threading
import uuid
from collections import deque
from concurrent.futures import Future

from ._batches import MAX_BYTES, MAX_LINES, Line, body_of, take_batch
from ._encoding import to_line
from ._log import warn
from ._replies import receipt_in
from ._threads import Threads, fail, resolve
from ._transport import NDJSON, Transport
from .errors import RefusedError, RejectedError
from .records import Receipt, Rejection, Rollout

# How a rejection that is only push-back can be told from one that is final.
_FULL_MARKS = ("group.max_open", "group.max_bytes")


class Upload:
    """Sends whatever has been added as soon as the previous request is answered, since membership follows order."""

    def __init__(self, transport: Transport, threads: Threads) -> None:
        self._transport = transport
        self._threads = threads
        self._id = uuid.uuid4().hex
        self._lock = threading.Lock()
        self._waiting: deque[Line] = deque()
        self._waiting_bytes = 0
        self._added = 0
        self._sending = False
        self._finished = False
        self._room: Future[None] = Future()
        self._outcome: Future[Receipt] = Future()
        self._accepted = 0
        self._duplicates = 0
        self._rejected: list[Rejection] = []

    def add(self, rollout: Rollout) -> Future[None] | None:
        """Returns something to wait for when the producer is ahead, and raises if the upload has failed."""
        line = Line(self._added, to_line(rollout, self._added, f"{self._id}-{self._added}"))
        self._added += 1
        with self._lock:
            if self._outcome.done():
                self._outcome.result()
            self._waiting.append(line)
            self._waiting_bytes += len(line.text)
            self._start_sending()
            if len(self._waiting) < MAX_LINES and self._waiting_bytes < MAX_BYTES:
                return None
            self._room = Future()
            return self._room

    def finish(self) -> Future[Receipt]:
        with self._lock:
            self._finished = True
            self._start_sending()
        return self._outcome

    def _start_sending(self) -> None:
        if not self._sending:
            self._threads.run(self._send_waiting)
            self._sending = True

    def _send_waiting(self) -> None:
        try:
            while batch := self._next_batch():
                self._send(batch)
        except Exception as error:
            with self._lock:
                fail(self._outcome, error)
                fail(self._room, error)

    def _next_batch(self) -> list[Line]:
        with self._lock:
            batch = [] if self._outcome.cancelled() else take_batch(self._waiting)
            self._waiting_bytes -= sum(len(line.text) for line in batch)
            self._sending = bool(batch)
            resolve(self._room, None)
            if not batch and self._finished:
                self._conclude()
            return batch

    def _send(self, batch: list[Line]) -> None:
        target = self._transport.address.target("/v1/rollouts")
        while batch:
            try:
                receipt = receipt_in(self._transport.post(target, body_of(batch), NDJSON))
            except RefusedError as error:
                if error.status != 413:
                    raise
                if len(batch) == 1:
                    return self._reject(batch[0], str(error))
                self._send(batch[: len(batch) // 2])
                return self._send(batch[len(batch) // 2 :])
            batch = self._count(receipt, batch)

    def _count(self, receipt: Receipt, batch: list[Line]) -> list[Line]:
        """Returns the lines that found the server full, to be sent again. Alone, they get a 429 while it still is."""
        self._accepted += receipt.accepted
        self._duplicates += receipt.duplicates
        again = []
        for rejection in receipt.rejected:
            if receipt.accepted > 0 and any(mark in rejection.reason for mark in _FULL_MARKS):
                again.append(batch[rejection.index])
            else:
                self._reject(batch[rejection.index], rejection.reason)
        return again

    def _reject(self, line: Line, reason: str) -> None:
        # An upload may last a whole run, and its error comes only at the end.
        warn(f"rollouts[{line.place}] was rejected: {reason}")
        self._rejected.append(Rejection(line.place, reason))

    def _conclude(self) -> None:
        receipt = Receipt(self._accepted, self._duplicates, tuple(self._rejected))
        if not receipt.rejected:
            return resolve(self._outcome, receipt)
        first = receipt.rejected[0]
        message = (
            f"{len(receipt.rejected)} of {self._added} were rejected, first rollouts[{first.index}]: {first.reason}"
        )
        fail(self._outcome, RejectedError(message, receipt))
