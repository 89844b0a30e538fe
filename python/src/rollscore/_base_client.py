"""What the two clients share: their settings, and the connections of the current process."""

from __future__ import annotations

import math
import os

from ._address import resolve_address
from ._scoring import Scorer
from ._threads import Threads
from ._transport import Transport
from ._upload import Upload
from .errors import ConfigError, RollscoreError
from .records import Row

DEFAULT_TIMEOUT = 600.0
DEFAULT_RETRIES = 5


class Session:
    """Threads and sockets, which survive neither a fork nor pickling."""

    def __init__(self, transport: Transport, connections: int) -> None:
        self.pid = os.getpid()
        self.transport = transport
        self.scorer = Scorer(transport, connections)
        # Uploads that are pushed back must not hold up the acknowledgements that would free them.
        self._uploaders = Threads(connections)
        self.acknowledgers = Threads(1)

    def upload(self) -> Upload:
        return Upload(self.transport, self._uploaders)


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
    ) -> None:
        """
        `url`, `token` and `run` default to ROLLSCORE_URL, ROLLSCORE_TOKEN and ROLLSCORE_RUN.
        `timeout` is the seconds that one request may take, retries and push-back included.
        `retries` bounds the repeats after a lost connection or a 408, 502, 503 or 504.
        `connections` bounds the scoring requests in flight, and likewise the uploads.
        """
        if not 0 < timeout < math.inf or retries < 0 or connections < 1:
            raise ConfigError("timeout must be positive and finite, retries at least 0 and connections at least 1")
        self._address = resolve_address(url, token, run)
        self._timeout = timeout
        self._retries = retries
        self._connections = connections
        self._opened: Session | None = None

    @property
    def url(self) -> str:
        return self._address.url

    def close(self) -> None:
        """Closes idle connections. A later call opens new ones."""
        self._session.transport.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.url!r}, run={self._address.run!r})"

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "_opened": None}

    @property
    def _session(self) -> Session:
        # No lock, since a fork could inherit it held. Two threads that race each get a session that works.
        session = self._opened
        if session is None or session.pid != os.getpid():
            transport = Transport(self._address, self._retries, self._timeout)
            session = self._opened = Session(transport, self._connections)
        return session


def only_row(rows: list[Row]) -> Row:
    if len(rows) != 1:
        raise RollscoreError(f"the record holds {len(rows)} rollouts, not one; use score()")
    return rows[0]
