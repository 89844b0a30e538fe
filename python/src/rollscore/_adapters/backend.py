"""The server behind an adapter: one named by URL, or one started here."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Mapping, Sequence
from typing import TypedDict, TypeVar, cast

from .._async_client import AsyncClient
from .._base_client import DEFAULT_RETRIES, DEFAULT_TIMEOUT
from .._client import Client
from .._errors import ConfigError, RollscoreError
from .._local.server import LocalServer
from .._records import Rollout, Row
from .._wire.encoding import to_json


class BackendOptions(TypedDict, total=False):
    """What every adapter takes. Those from `reward` on start a local server."""

    url: str | None
    token: str | None
    run: str | None
    timeout: float
    retries: int
    reward: str | os.PathLike[str] | None
    options: Mapping[str, object] | None
    config: str | os.PathLike[str] | None
    settings: Mapping[str, object] | None
    workers: int | None
    command: str | Sequence[str] | None


AnyClient = TypeVar("AnyClient", Client, AsyncClient)

_PATH = (str, os.PathLike)
_CLIENT_TYPES = {"url": (str,), "token": (str,), "run": (str,), "timeout": (int, float), "retries": (int,)}
_SERVER_TYPES = {
    "reward": _PATH,
    "options": (Mapping,),
    "config": _PATH,
    "settings": (Mapping,),
    "workers": (int,),
    "command": (*_PATH, Sequence),
}
_TYPES: dict[str, tuple[type, ...]] = {**_CLIENT_TYPES, **_SERVER_TYPES}
BACKEND_KEYS = frozenset(_TYPES)

_lock = threading.Lock()
_servers: dict[str, LocalServer] = {}
_clients: dict[str, tuple[Client, AsyncClient]] = {}


class Backend:
    """Holds settings alone, so it pickles. In a process, equal settings share their clients and their server."""

    def __init__(self, given: Mapping[str, object]) -> None:
        options = {key: value for key, value in sorted(given.items()) if value is not None}
        for key, value in options.items():
            if key not in _TYPES:
                raise ConfigError(f"unknown setting {key!r}; the server's are {', '.join(_TYPES)}")
            if not isinstance(value, _TYPES[key]):
                raise ConfigError(f"{key} must be {_TYPES[key][0].__name__}, not {type(value).__name__}")
        local = {key: options[key] for key in _SERVER_TYPES if key in options}
        if local and "url" in options:
            raise ConfigError(f"the server at url has its own configuration, so {', '.join(local)} would be ignored")
        if local and not local.keys() & {"reward", "config", "settings"}:
            raise ConfigError(f"{', '.join(local)} is for a local server, which needs reward or config")
        if not local and not options.setdefault("url", os.environ.get("ROLLSCORE_URL")):
            raise ConfigError("name a server by url or ROLLSCORE_URL, or give reward or config to start one")
        self._options = cast(BackendOptions, options)
        self._key = to_json(options, "settings")
        self._server_key = to_json([local, options.get("token")], "settings") if local else None

    def score(self, rollouts: list[Rollout]) -> list[Row]:
        return _one_each(self.connect()[0].score(rollouts), rollouts)

    async def score_async(self, rollouts: list[Rollout]) -> list[Row]:
        return _one_each(await self.connect()[1].score(rollouts), rollouts)

    def connect(self) -> tuple[Client, AsyncClient]:
        """The first call in a process waits for a local server to start."""
        if self._key not in _clients:
            with _lock:
                if self._key not in _clients:
                    _clients[self._key] = self._new_client(Client), self._new_client(AsyncClient)
        return _clients[self._key]

    def _new_client(self, kind: type[AnyClient]) -> AnyClient:
        options = self._options
        return kind(
            options.get("url") if self._server_key is None else self._local_server(self._server_key).url,
            token=options.get("token"),
            run=options.get("run"),
            timeout=options.get("timeout", DEFAULT_TIMEOUT),
            retries=options.get("retries", DEFAULT_RETRIES),
        )

    def _local_server(self, key: str) -> LocalServer:
        if key not in _servers:
            options = self._options
            _servers[key] = LocalServer(
                options.get("reward"),
                options=options.get("options"),
                config=options.get("config"),
                settings=options.get("settings"),
                workers=options.get("workers"),
                token=options.get("token"),
                command=options.get("command"),
            )
        return _servers[key]


def _one_each(rows: list[Row], rollouts: list[Rollout]) -> list[Row]:
    if len(rows) != len(rollouts):
        raise RollscoreError(f"{len(rows)} rows came back for {len(rollouts)} rollouts")
    return rows


def _renew_lock() -> None:
    """The thread that held it does not exist in a forked child."""
    global _lock
    _lock = threading.Lock()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_renew_lock)
