"""A client for the rollscore server. Each trainer's adapter is a module of its own, such as `rollscore.trl`."""

from ._async_client import AsyncClient
from ._client import Client
from ._errors import (
    ConfigError,
    RefusedError,
    RejectedError,
    RollscoreError,
    StartupError,
    UnreachableError,
    UnscoredError,
)
from ._local.server import LocalServer
from ._records import Group, Receipt, Rejection, Rollout, Row, Score

__all__ = [
    "AsyncClient",
    "Client",
    "ConfigError",
    "Group",
    "LocalServer",
    "Receipt",
    "RefusedError",
    "RejectedError",
    "Rejection",
    "Rollout",
    "RollscoreError",
    "Row",
    "Score",
    "StartupError",
    "UnreachableError",
    "UnscoredError",
]
