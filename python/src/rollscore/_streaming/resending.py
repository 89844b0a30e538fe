"""Gives a server that has lost its state what was unfinished."""

from __future__ import annotations

import threading
import time
from collections import deque
from concurrent.futures import Future
from contextlib import suppress

from .._http.threads import Threads
from .._http.transport import Transport
from .._wire.batches import take_batch
from .resend_buffer import ResendBuffer
from .sender import Sender, StoreChangedError


class Resender:
    def __init__(self, transport: Transport, buffer: ResendBuffer) -> None:
        self._transport = transport
        self._buffer = buffer
        self._turn = threading.Lock()
        self._thread = Threads(1)

    def catch_up(self) -> str | None:
        """Returns the current store once it lacks nothing. New lines wait for that, since membership follows order."""
        sender = Sender(self._transport, self._buffer)
        with self._turn:
            while True:
                store, owed = self._buffer.owed()
                if not owed:
                    return store
                time.sleep(sender.seconds_to_next_round)
                sender.start_round()
                waiting = deque(owed)
                with suppress(StoreChangedError):
                    while batch := take_batch(waiting):
                        sender.send(batch, store)

    def start(self) -> Future[str | None]:
        """For a reader, which must go on acknowledging in case the server pushes back."""
        return self._thread.submit(self.catch_up)
