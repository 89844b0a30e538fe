"""Starts and stops a server on this machine."""

from __future__ import annotations

import os
from collections.abc import Mapping

from .._async_client import AsyncClient
from .._client import Client
from .._wire.encoding import to_json
from .command import Command, find_command, with_own_python
from .process import ServerProcess


class LocalServer:
    """A server on a free loopback port. It runs until `stop`, the end of a `with` block, or the end of this process."""

    def __init__(
        self,
        reward: str | os.PathLike[str] | None = None,
        *,
        options: Mapping[str, object] | None = None,
        config: str | os.PathLike[str] | None = None,
        settings: Mapping[str, object] | None = None,
        group_size: int | None = None,
        workers: int | None = None,
        token: str | None = None,
        command: Command | None = None,
        startup_timeout: float = 120.0,
    ) -> None:
        """
        The arguments are those of `rollscore serve`: `options` stands for `--option`, and `settings` for `--set`.
        `command` defaults to ROLLSCORE_COMMAND, and then to this package's own.
        """
        words = [
            *find_command(command),
            "serve",
            "--host=127.0.0.1",
            "--port=0",
            "--stop-with-stdin",
            "--print-address",
        ]
        flags = {"reward": reward, "config": config, "group-size": group_size, "workers": workers}
        words += [f"--{flag}={value}" for flag, value in flags.items() if value is not None]
        for flag, values in (("option", options), ("set", settings)):
            words += [f"--{flag}={key}={to_json(value, key)}" for key, value in (values or {}).items()]

        env = with_own_python()
        # It would make this server the door of a cluster, whose workers would take the uploads.
        env.pop("ROLLSCORE_NATS", None)
        if token:
            env["ROLLSCORE_TOKEN"] = token
        self._token = env.get("ROLLSCORE_TOKEN")
        self._process = ServerProcess(words, env, startup_timeout)

    @property
    def url(self) -> str:
        return self._process.url

    def client(self, run: str | None = None) -> Client:
        return Client(self.url, token=self._token, run=run)

    def async_client(self, run: str | None = None) -> AsyncClient:
        return AsyncClient(self.url, token=self._token, run=run)

    def stop(self) -> None:
        """Lets requests in flight finish, for a few seconds at most. In a forked child it does nothing."""
        self._process.stop()

    def __enter__(self) -> LocalServer:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __reduce__(self) -> str:
        raise TypeError("a LocalServer belongs to the process that started it; pickle its client() instead")
