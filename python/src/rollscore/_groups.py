"""Reads /v1/groups, resuming by cursor."""

from __future__ import annotations

import json
import socket
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse

from ._replies import group_in
from ._transport import Transport
from .records import Group

# Events come with a heartbeat every 15 s, which tells a quiet server from a lost one.
_EVENTS = {"Accept": "text/event-stream"}
_SILENCE_SECONDS = 60.0
_DATA = b"data:"


def release(transport: Transport, upto: Group | str) -> None:
    body = json.dumps({"cursor": upto.cursor if isinstance(upto, Group) else upto}).encode()
    transport.post(transport.address.target("/v1/groups/ack"), body, {"Content-Type": "application/json"})


class GroupReader:
    def __init__(self, transport: Transport, follow: bool, after: str | None, acknowledge: bool) -> None:
        self._transport = transport
        self._follow = follow
        self._after = after
        self._acknowledge = acknowledge
        self._socket: socket.socket | None = None
        self._interrupted = False

    def groups(self) -> Generator[Group, None, None]:
        with closing(self._events()) as events:
            for event in events:
                group = group_in(event)
                yield group
                # Only a consumer that asks for the next group gets here, so one that fails or stops sees it again.
                self._after = group.cursor
                if self._acknowledge:
                    release(self._transport, group)

    def interrupt(self) -> None:
        """Ends a read that another thread is waiting in."""
        self._interrupted = True
        if self._socket is not None:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _events(self) -> Generator[bytes, None, None]:
        attempts = None
        while not self._interrupted:
            target = self._transport.address.target("/v1/groups", follow=str(self._follow).lower(), after=self._after)
            connection, response = self._transport.request("GET", target, None, _EVENTS, lambda *pair: pair)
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
