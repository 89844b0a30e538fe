"""What the two clients share: their settings, and the connections of the current process."""

from __future__ import annotations

import math
import os

from ._errors import ConfigError, RollscoreError
from ._http.address import resolve_address
from ._http.scoring import ScoreRequests
from ._http.threads import Threads
from ._http.transport import Transport
from ._records import Group, Row
from ._streaming.groups import GroupReader, release
from ._streaming.resend_buffer import ResendBuffer
from ._streaming.resending import Resender
from ._streaming.upload import Upload
from ._wire.replies import Rubric, rubrics_in

DEFAULT_TIMEOUT = 600.0
DEFAULT_RETRIES = 5
DEFAULT_RESEND_BYTES = 256 * 2**20


class Session:
    """Threads, sockets and the copies to resend, which survive neither a fork nor pickling."""

    def __init__(self, transport: Transport, connections: int, resend_bytes: int) -> None:
        self.transport = transport
        self.scoring = ScoreRequests(transport, connections)
        # Uploads that are pushed back must not hold up the acknowledgements that would free them.
        self._uploaders = Threads(connections)
        self.acknowledgers = Threads(1)
        self._buffer = ResendBuffer(resend_bytes)
        self._resender = Resender(transport, self._buffer)

    def rubrics(self, task: str | None) -> list[Rubric]:
        target = self.transport.address.target("/v1/rubrics", task=task)
        return rubrics_in(self.transport.request("GET", target, None, {}, self.transport.read_all))

    def upload(self) -> Upload:
        return Upload(self.transport, self._uploaders, self._buffer, self._resender)

    def reader(self, follow: bool, after: str | None, acknowledge: bool) -> GroupReader:
        return GroupReader(self.transport, self._buffer, self._resender, follow, after, acknowledge)

    def acknowledge(self, upto: Group | str) -> None:
        release(self.transport, self._buffer, upto)


class BaseClient:
    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        run: str | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        retries: int = DEFAULT_RETRIES,
        connections: int = 32,
        resend_bytes: int = DEFAULT_RESEND_BYTES,
    ) -> None:
        """
        `url`, `token` and `run` default to ROLLSCORE_URL, ROLLSCORE_TOKEN and ROLLSCORE_RUN.
        `timeout` is the seconds that one request may take, retries and push-back included.
        `retries` bounds the repeats after a lost connection or a 408, 502 or 504, or a 503 without Retry-After.
        `connections` bounds the scoring requests in flight, and likewise the uploads.
        `resend_bytes` bounds the copies of uploaded rollouts, kept in case the server restarts without its state.
        """
        if not 0 < timeout < math.inf or retries < 0 or connections < 1:
            raise ConfigError("timeout must be positive and finite, retries at least 0 and connections at least 1")
        if resend_bytes < 0:
            raise ConfigError("resend_bytes must be at least 0")
        self._address = resolve_address(url, token, run)
        self._timeout = timeout
        self._retries = retries
        self._connections = connections
        self._resend_bytes = resend_bytes
        self._sessions: dict[int, Session] = {}

    @property
    def url(self) -> str:
        return self._address.url

    def close(self) -> None:
        """Closes idle connections. A later call opens new ones."""
        self._session.transport.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.url!r}, run={self._address.run!r})"

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "_sessions": {}}

    @property
    def _session(self) -> Session:
        pid = os.getpid()
        session = self._sessions.get(pid)
        if session is None:
            transport = Transport(self._address, self._retries, self._timeout)
            # No lock, since a fork could inherit it held. Threads that race must still end up with the same buffer.
            session = self._sessions.setdefault(pid, Session(transport, self._connections, self._resend_bytes))
        return session


def only_row(rows: list[Row]) -> Row:
    if len(rows) != 1:
        raise RollscoreError(f"the record holds {len(rows)} rollouts, not one; use score()")
    return rows[0]
