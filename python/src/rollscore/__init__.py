"""A client for the rollscore server. Each trainer's adapter is a module of its own, such as `rollscore.trl`."""

from .async_client import AsyncClient
from .client import Client
from .errors import (
    ConfigError,
    RefusedError,
    RejectedError,
    RollscoreError,
    StartupError,
    UnreachableError,
    UnscoredError,
)
from .records import Group, Receipt, Rejection, Rollout, Row, Score
from .server import LocalServer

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
