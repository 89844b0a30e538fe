"""The server behind an adapter: one named by URL, or one started here."""

from __future__ import annotations

import asyncio
import os
import sys
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import TypedDict, cast

from .._base_client import DEFAULT_RETRIES, DEFAULT_TIMEOUT, Session
from .._client import Client, wait
from .._errors import ConfigError, RollscoreError
from .._local.server import LocalServer
from .._records import Rollout, Row
from .._wire.encoding import to_json
from .._wire.replies import Rubric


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

# These last from 75 to 150 s. A server that was started here is not started again, so nothing waits that long for it.
_RETRIES_OVER_A_RESTART = 23

_lock = threading.Lock()
_servers: dict[str, LocalServer] = {}
_clients: dict[str, Client] = {}
_rubrics: dict[tuple[str, str | None], list[Rubric]] = {}


class Backend:
    """Holds settings alone, so it pickles. In a process, equal settings share their client and their server."""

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
        self.timeout = self._options.get("timeout", DEFAULT_TIMEOUT)
        self.key = to_json(options, "settings")
        self._server_key = to_json([local, options.get("token")], "settings") if local else None

    def score(self, rollouts: list[Rollout]) -> list[Row]:
        return one_each(wait(self.submit(rollouts)), rollouts)

    async def score_async(self, rollouts: list[Rollout]) -> list[Row]:
        return one_each(await asyncio.wrap_future(self.submit(rollouts)), rollouts)

    def submit(self, rollouts: list[Rollout]) -> Future[list[Row]]:
        return self.connect().scoring.score(rollouts, advantages=False)

    def rubrics(self, task: object = None) -> list[Rubric]:
        """Asked once for each task."""
        key = self._rubrics_key(task)
        if key not in _rubrics:
            _rubrics[key] = self.connect().rubrics(key[1])
        return _rubrics[key]

    async def learn_rubrics(self, task: object = None) -> None:
        """After this, `rubrics` and `group_terms` do not block the event loop."""
        for asked in (None, task):
            if self._rubrics_key(asked) not in _rubrics:
                await asyncio.to_thread(self.rubrics, asked)

    def group_terms(self, task: object) -> list[str]:
        return [term for rubric in self.rubrics(task) if rubric.selected for term in rubric.group_terms]

    def refuse_group_terms(self, task: object, reason: str) -> None:
        """For a trainer that does not say which rollouts form a group."""
        if terms := self.group_terms(task):
            raise ConfigError(f"the term {terms[0]} scores whole groups, but {reason}")

    def connect(self) -> Session:
        """The first call in a process waits for a local server to start."""
        if self.key not in _clients:
            with _lock:
                if self.key not in _clients:
                    _clients[self.key] = self._new_client()
        return _clients[self.key]._session

    def _rubrics_key(self, task: object) -> tuple[str, str | None]:
        return self.key, None if task is None else str(task)

    def _new_client(self) -> Client:
        options, local = self._options, self._server_key
        return Client(
            options.get("url") if local is None else self._local_server(local).url,
            token=options.get("token"),
            run=options.get("run"),
            timeout=self.timeout,
            retries=options.get("retries", _RETRIES_OVER_A_RESTART if local is None else DEFAULT_RETRIES),
        )

    @property
    def is_local(self) -> bool:
        return self._server_key is not None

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


def one_each(rows: list[Row], rollouts: list[Rollout]) -> list[Row]:
    if len(rows) != len(rollouts):
        raise RollscoreError(f"{len(rows)} rows came back for {len(rollouts)} rollouts")
    return rows


def _renew_lock() -> None:
    """The thread that held it does not exist in a forked child."""
    global _lock
    _lock = threading.Lock()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_renew_lock)
