"""One call's rollouts on their way to /v1/rollouts."""

from __future__ import annotations

import threading
import uuid
from collections import deque
from concurrent.futures import CancelledError, Future
from contextlib import suppress

from .._errors import RejectedError
from .._http.threads import Threads, fail, resolve
from .._http.transport import Transport
from .._records import Receipt, Rollout
from .._wire.batches import MAX_BYTES, MAX_LINES, take_batch
from .._wire.encoding import to_line, with_sampling
from .._wire.names import naming_of
from .backlog import Copy
from .resend_buffer import ResendBuffer
from .resending import Resender
from .sender import Sender, StoreChangedError

# Past this much that has found no room, the producer waits.
_MOST_DEFERRED_BYTES = 256 * 2**20


class Upload:
    """
    Sends whatever has been added as soon as the previous request is answered, since membership follows order.
    Groups that find no room are deferred, so that the later members of open groups can close those.
    """

    def __init__(self, transport: Transport, threads: Threads, buffer: ResendBuffer, resender: Resender) -> None:
        self._sender = Sender(transport, buffer)
        self._buffer = buffer
        self._resender = resender
        self._threads = threads
        self._id = uuid.uuid4().hex
        self._lock = threading.Lock()
        self._waiting: deque[Copy] = deque()
        self._waiting_bytes = 0
        self._deferred: list[Copy] = []
        self._deferred_bytes = 0
        self._has_more = threading.Event()
        self._added = 0
        self._sending = False
        self._finished = False
        self._room: Future[None] = Future()
        self._outcome: Future[Receipt] = Future()

    def add(self, rollout: Rollout) -> Future[None] | None:
        """Returns something to wait for when the producer is ahead, and raises if the upload has failed."""
        default_id = f"{self._id}-{self._added}"
        text = with_sampling(to_line(rollout, self._added, default_id), default_id)
        line = Copy(self._added, text, naming_of(rollout, default_id))
        self._added += 1
        with self._lock:
            if self._outcome.done():
                self._outcome.result()
            self._waiting.append(line)
            self._waiting_bytes += len(line.text)
            if self._deferred:
                self._has_more.set()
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
        batch: list[Copy] | None = None
        try:
            while (batch := self._next_batch()) is not None:
                self._buffer.hold(batch)
                self._send(batch)
                if not batch:
                    self._has_more.wait(self._sender.seconds_to_next_round)
                if self._deferred and self._sender.seconds_to_next_round == 0:
                    batch, self._deferred, self._deferred_bytes = self._deferred, [], 0
                    self._sender.start_round()
                    waiting = deque(batch)
                    while waiting:
                        self._send(take_batch(waiting))
        except Exception as error:
            self._buffer.forget([line for line in [*(batch or []), *self._deferred] if not line.answered])
            with self._lock:
                fail(self._outcome, error)
                fail(self._room, error)

    def _next_batch(self) -> list[Copy] | None:
        """None once there is nothing to send, now or later."""
        with self._lock:
            self._has_more.clear()
            if self._outcome.cancelled():
                raise CancelledError
            if self._deferred_bytes > _MOST_DEFERRED_BYTES:
                return []
            batch = take_batch(self._waiting)
            self._waiting_bytes -= sum(len(line.text) for line in batch)
            self._sending = bool(batch or self._deferred)
            resolve(self._room, None)
            if not self._sending and self._finished:
                self._conclude()
            return batch if self._sending else None

    def _send(self, batch: list[Copy]) -> None:
        while batch:
            store = self._resender.catch_up()
            # A store may have delivered them and been lost before its receipt came.
            self._sender.duplicates += sum(len(line.naming.ids) for line in batch if line.delivered)
            batch = [line for line in batch if not line.delivered]
            with suppress(StoreChangedError):
                self._sender.send(batch, store)
                break
            batch = [line for line in batch if not line.answered]
        unanswered = [line for line in batch if not line.answered]
        self._deferred += unanswered
        self._deferred_bytes += sum(len(line.text) for line in unanswered)

    def _conclude(self) -> None:
        receipt = Receipt(self._sender.accepted, self._sender.duplicates, tuple(self._sender.rejected))
        if not receipt.rejected:
            return resolve(self._outcome, receipt)
        first = receipt.rejected[0]
        message = (
            f"{len(receipt.rejected)} of {self._added} were rejected, first rollouts[{first.index}]: {first.reason}"
        )
        fail(self._outcome, RejectedError(message, receipt))
