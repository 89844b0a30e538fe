"""Gives a server that has lost its state what was unfinished."""

from __future__ import annotations

import threading
import time
from collections import deque
from concurrent.futures import Future
from contextlib import suppress

from ._batches import take_batch
from ._courier import Courier, StoreChangedError
from ._ledger import Ledger
from ._threads import Threads
from ._transport import Transport


class Resender:
    def __init__(self, transport: Transport, ledger: Ledger) -> None:
        self._transport = transport
        self._ledger = ledger
        self._turn = threading.Lock()
        self._thread = Threads(1)

    def catch_up(self) -> str | None:
        """Returns the current store once it lacks nothing. New lines wait for that, since membership follows order."""
        courier = Courier(self._transport, self._ledger)
        with self._turn:
            while True:
                store, owed = self._ledger.owed()
                if not owed:
                    return store
                time.sleep(courier.seconds_to_next_round)
                courier.start_round()
                waiting = deque(owed)
                with suppress(StoreChangedError):
                    while batch := take_batch(waiting):
                        courier.send(batch, store)

    def start(self) -> Future[str | None]:
        """For a reader, which must go on acknowledging in case the server pushes back."""
        return self._thread.submit(self.catch_up)
