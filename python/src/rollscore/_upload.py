"""One call's rollouts on their way to /v1/rollouts."""

from __future__ import annotations

import threading
import uuid
from collections import deque
from concurrent.futures import Future
from contextlib import suppress

from ._backlog import Copy
from ._batches import MAX_BYTES, MAX_LINES, take_batch
from ._courier import Courier, StoreChangedError
from ._encoding import to_line
from ._errors import RejectedError
from ._ledger import Ledger
from ._names import naming_of
from ._records import Receipt, Rollout
from ._resending import Resender
from ._threads import Threads, fail, resolve
from ._transport import Transport


class Upload:
    """Sends whatever has been added as soon as the previous request is answered, since membership follows order."""

    def __init__(self, transport: Transport, threads: Threads, ledger: Ledger, resender: Resender) -> None:
        self._courier = Courier(transport, ledger)
        self._ledger = ledger
        self._resender = resender
        self._threads = threads
        self._id = uuid.uuid4().hex
        self._lock = threading.Lock()
        self._waiting: deque[Copy] = deque()
        self._waiting_bytes = 0
        self._added = 0
        self._sending = False
        self._finished = False
        self._room: Future[None] = Future()
        self._outcome: Future[Receipt] = Future()

    def add(self, rollout: Rollout) -> Future[None] | None:
        """Returns something to wait for when the producer is ahead, and raises if the upload has failed."""
        default_id = f"{self._id}-{self._added}"
        line = Copy(self._added, to_line(rollout, self._added, default_id), naming_of(rollout, default_id))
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

    def _next_batch(self) -> list[Copy]:
        with self._lock:
            batch = [] if self._outcome.cancelled() else take_batch(self._waiting)
            self._waiting_bytes -= sum(len(line.text) for line in batch)
            self._sending = bool(batch)
            resolve(self._room, None)
            if not batch and self._finished:
                self._conclude()
            return batch

    def _send(self, batch: list[Copy]) -> None:
        self._ledger.hold(batch)
        try:
            while batch:
                store = self._resender.catch_up()
                # A store may have delivered them and been lost before its receipt came.
                self._courier.duplicates += sum(len(line.naming.ids) for line in batch if line.delivered)
                batch = [line for line in batch if not line.delivered]
                with suppress(StoreChangedError):
                    self._courier.send(batch, store)
                batch = [line for line in batch if not line.answered]
        except Exception:
            self._ledger.forget([line for line in batch if not line.answered])
            raise

    def _conclude(self) -> None:
        receipt = Receipt(self._courier.accepted, self._courier.duplicates, tuple(self._courier.rejected))
        if not receipt.rejected:
            return resolve(self._outcome, receipt)
        first = receipt.rejected[0]
        message = (
            f"{len(receipt.rejected)} of {self._added} were rejected, first rollouts[{first.index}]: {first.reason}"
        )
        fail(self._outcome, RejectedError(message, receipt))
