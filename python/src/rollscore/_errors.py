"""What the package raises. Errors keep their details in `args`, so that they survive pickling between processes."""

from __future__ import annotations

from ._records import Receipt, Row


class RollscoreError(Exception):
    """The base of the package's errors."""

    def __str__(self) -> str:
        return str(self.args[0])


class ConfigError(RollscoreError, ValueError):
    """A setting is missing or unusable."""


class StartupError(RollscoreError):
    """A local server did not start."""


class UnreachableError(RollscoreError):
    """No usable reply came within the retries and the timeout."""


class RefusedError(RollscoreError):
    """The server answered with an error status. `field` names the part of the request at fault."""

    def __init__(self, message: str, status: int, field: str | None = None, code: str | None = None) -> None:
        super().__init__(message, status, field, code)
        self.status = status
        self.field = field
        self.code = code


class RejectedError(RollscoreError):
    """An upload finished, but some of its rollouts were turned away. `receipt` says which."""

    def __init__(self, message: str, receipt: Receipt) -> None:
        super().__init__(message, receipt)
        self.receipt = receipt


class UnscoredError(RollscoreError):
    """A rollout has no reward, and the trainer can take nothing but a number."""

    def __init__(self, message: str, row: Row) -> None:
        super().__init__(message, row)
        self.row = row
