"""Reads /v1/groups, resuming by cursor."""

from __future__ import annotations

import json
import socket
from collections.abc import Generator, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse

from .._errors import RefusedError
from .._http.transport import Transport
from .._records import Group
from .._wire.replies import group_in
from .resend_buffer import STORE_HEADER, ResendBuffer
from .resending import Resender

# Events come with a heartbeat every 15 s, which tells a quiet server from a lost one.
_EVENTS = {"Accept": "text/event-stream"}
_SILENCE_SECONDS = 60.0
_DATA = b"data:"


def release(transport: Transport, buffer: ResendBuffer, upto: Group | str) -> None:
    cursor = upto.cursor if isinstance(upto, Group) else upto
    body = json.dumps({"cursor": cursor}).encode()
    try:
        transport.post(transport.address.target("/v1/groups/ack"), body, {"Content-Type": "application/json"})
    except RefusedError as error:
        if not _is_lost(cursor, error, buffer):
            raise


def _is_lost(cursor: str | None, refusal: RefusedError, buffer: ResendBuffer) -> bool:
    """A cursor that was good once has gone with its store. Any other that is refused is the caller's mistake."""
    return refusal.status == 409 and buffer.has_seen_store_of(cursor)


class GroupReader:
    def __init__(
        self,
        transport: Transport,
        buffer: ResendBuffer,
        resender: Resender,
        follow: bool,
        after: str | None,
        acknowledge: bool,
    ) -> None:
        self._transport = transport
        self._buffer = buffer
        self._resender = resender
        self._follow = follow
        self._after = after
        self._acknowledge = acknowledge
        self._socket: socket.socket | None = None
        self._interrupted = False
        self._store: str | None = None
        self._failure: BaseException | None = None

    def groups(self) -> Generator[Group, None, None]:
        with closing(self.arrivals()) as arrivals:
            yield from filter(self.claim, arrivals)

    def claim(self, group: Group) -> bool:
        """Whether the latest arrival is for the caller. Nothing may come between this and handing it over."""
        return self._buffer.claim(group, self._store)

    def arrivals(self) -> Generator[Group, None, None]:
        """Every group that the server sends, repeats included."""
        with closing(self._events()) as events:
            for event in events:
                group = group_in(event)
                yield group
                # Only a consumer that asks for the next group gets here, so one that fails or stops sees it again.
                self._after = group.cursor
                if self._acknowledge:
                    release(self._transport, self._buffer, group)
        if self._failure is not None:
            raise self._failure

    def interrupt(self) -> None:
        """Ends a read that another thread is waiting in."""
        self._interrupted = True
        if self._socket is not None:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _events(self) -> Generator[bytes, None, None]:
        attempts = None
        while not self._interrupted:
            connection, response = self._open()
            try:
                self._watch(connection)
                for line in _lines(response):
                    attempts = None
                    if line.startswith(_DATA):
                        yield line[len(_DATA) :]
                # A proper end is the server's choice: it is stopping, or the run has a newer consumer.
                return
            except (OSError, HTTPException) as error:
                attempts = attempts or self._transport.attempts()
                if not self._interrupted and not attempts.pause():
                    raise self._transport.unreachable(error) from None
            finally:
                response.close()
                connection.close()

    def _open(self) -> tuple[HTTPConnection, HTTPResponse]:
        while True:
            expected = self._buffer.store
            target = self._transport.address.target("/v1/groups", follow=str(self._follow).lower(), after=self._after)
            try:
                connection, response = self._transport.request("GET", target, None, _EVENTS, lambda *pair: pair)
            except RefusedError as error:
                if not _is_lost(self._after, error, self._buffer):
                    raise
                self._after = None
                continue
            self._store = response.getheader(STORE_HEADER)
            with ExitStack() as unwanted:
                unwanted.callback(connection.close)
                if self._buffer.notice(expected, self._store):
                    unwanted.pop_all()
                    break
        if self._buffer.behind:
            self._resender.start().add_done_callback(self._end_if_failed)
        return connection, response

    def _end_if_failed(self, resending: Future[str | None]) -> None:
        """The reader would otherwise wait for good for groups that nobody sends."""
        if (error := resending.exception()) is not None:
            self._failure = error
            self.interrupt()

    def _watch(self, connection: HTTPConnection) -> None:
        self._socket = connection.sock
        if self._interrupted:
            raise InterruptedError
        if self._socket is not None:
            self._socket.settimeout(_SILENCE_SECONDS)


def _lines(response: HTTPResponse) -> Iterator[bytes]:
    """Unlike `readline`, `read1` always raises when the stream is cut short."""
    unfinished: list[bytes] = []
    while chunk := response.read1(2**16):
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield b"".join([*unfinished, end])
            unfinished.clear()
        unfinished.append(rest)
