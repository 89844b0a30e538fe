"""HTTP over reused connections, with retries. It never reads the proxy variables."""

from __future__ import annotations

import encodings.idna  # noqa: F401  # Otherwise a sending thread imports it, and a fork at that moment inherits its lock.
import time
import weakref
from collections import deque
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Callable, TypeVar

from .._errors import RefusedError, UnreachableError
from .._log import warn
from .._wire.replies import NO_ROOM, refusal_in
from .address import Address
from .retry import RETRIED_STATUSES, Attempts

T = TypeVar("T")

NDJSON = {"Content-Type": "application/x-ndjson"}
RAW_TEXTS = {"Content-Type": "application/vnd.rollscore.raw-texts"}
_CONNECT_SECONDS = 10.0
# For this long after one request gave up, others get a single attempt, so that a long queue fails promptly too.
_KNOWN_DOWN_SECONDS = 1.0


class NoRoomError(Exception):
    """No group can open. Waiting would hold back the later rollouts that the open groups need in order to close."""

    def __init__(self, refusal: RefusedError) -> None:
        self.refusal = refusal


class Transport:
    def __init__(self, address: Address, retries: int, timeout: float) -> None:
        self.address = address
        self._retries = retries
        self._timeout = timeout
        self._authorization = {"Authorization": f"Bearer {address.token}"} if address.token else {}
        self._idle: deque[HTTPConnection] = deque()
        self._down_until = 0.0
        weakref.finalize(self, _close_all, self._idle)

    def post(self, target: str, body: bytes, headers: dict[str, str]) -> bytes:
        return self.request("POST", target, body, headers, self.read_all)

    def request(
        self,
        method: str,
        target: str,
        body: bytes | None,
        headers: dict[str, str],
        take: Callable[[HTTPConnection, HTTPResponse], T],
        also: int | None = None,
    ) -> T:
        """`take` gets a successful response, or one whose status is `also`, and with it the connection."""
        known_down = time.monotonic() < self._down_until
        attempts = Attempts(0, self._timeout) if known_down else self.attempts()
        while True:
            connection = self._connection()
            reused = connection.sock is not None
            try:
                if not reused:
                    connection.connect()
                connection.sock.settimeout(max(attempts.seconds_left, 0.001))
                connection.request(method, target, body, {**headers, **self._authorization})
                response = connection.getresponse()
                self._down_until = 0.0
                if response.status < 300 or response.status == also:
                    return take(connection, response)
                reply = self.read_all(connection, response)
            except (OSError, HTTPException) as error:
                connection.close()
                # The server may have closed a connection while it was idle, which says nothing about its health.
                if reused and attempts.seconds_left > 0:
                    continue
                if attempts.is_long:
                    warn(f"{self.unreachable(error)}; trying again, in case it is restarting")
                if attempts.pause():
                    continue
                if not known_down:
                    self._down_until = time.monotonic() + _KNOWN_DOWN_SECONDS
                raise self.unreachable(error) from None
            refusal = self.refusal(response.status, reply)
            retried = response.status in RETRIED_STATUSES
            if retried and refusal.code == NO_ROOM:
                raise NoRoomError(refusal)
            if not (retried and attempts.pause(response.status, response.getheader("Retry-After"))):
                raise refusal

    def attempts(self) -> Attempts:
        return Attempts(self._retries, self._timeout)

    def unreachable(self, error: Exception) -> UnreachableError:
        cause = self.address.without_token(f"{type(error).__name__}: {error}")
        return UnreachableError(f"no reply from rollscore at {self.address.url} ({cause})")

    def close(self) -> None:
        _close_all(self._idle)

    def _connection(self) -> HTTPConnection:
        try:
            return self._idle.pop()
        except IndexError:
            kind = HTTPSConnection if self.address.secure else HTTPConnection
            return kind(self.address.host, self.address.port, timeout=min(_CONNECT_SECONDS, self._timeout))

    def read_all(self, connection: HTTPConnection, response: HTTPResponse) -> bytes:
        body = response.read()
        self._idle.append(connection)
        return body

    def refusal(self, status: int, body: bytes) -> RefusedError:
        message, field, code = refusal_in(body)
        if status == 401:
            message = (
                "the token is wrong" if self.address.token else "it needs a token: pass token, or set ROLLSCORE_TOKEN"
            )
        shown = self.address.without_token(message)[:1000]
        return RefusedError(f"rollscore at {self.address.url} answered {status}: {shown}", status, field, code)


def _close_all(connections: deque[HTTPConnection]) -> None:
    while True:
        try:
            connections.pop().close()
        except IndexError:
            return
