"""The blocking client."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from concurrent.futures import Future
from typing import TypeVar

from ._base_client import BaseClient, only_row
from ._records import Group, Receipt, Rollout, Row

T = TypeVar("T")


class Client(BaseClient):
    """Calls a rollscore server. It can be shared between threads, pickled, and used after a fork."""

    def score(self, rollouts: Iterable[Rollout], *, advantages: bool = False) -> list[Row]:
        """Rows for these rollouts, in order. With `advantages`, they are grouped within this call."""
        return wait(self._session.scoring.score(rollouts, advantages))

    def score_one(self, rollout: Rollout) -> Row:
        """Calls that wait at the same moment share a request."""
        return only_row(self.score([rollout]))

    def upload(self, rollouts: Iterable[Rollout]) -> Receipt:
        """
        Sends rollouts in order as the iterable yields them, to come out of `groups`.
        Each counts once, however often it has to be sent. The same `id` and text given again are a new rollout.
        Raises `RejectedError` at the end if any was turned away.
        """
        upload = self._session.upload()
        for rollout in rollouts:
            if (room := upload.add(rollout)) is not None:
                wait(room)
        return wait(upload.finish())

    def groups(
        self, *, follow: bool = True, after: str | None = None, acknowledge: bool = True
    ) -> Generator[Group, None, None]:
        """
        Finished groups, until the server stops or the run gets another consumer; without `follow`, those there now.
        Asking for the next group acknowledges the previous one, unless `acknowledge` is off.
        If the server restarts without its state, what this client uploaded and has not been given is sent again.
        """
        return self._session.reader(follow, after, acknowledge).groups()

    def acknowledge(self, upto: Group | str) -> None:
        """Releases a group, or the one at a cursor, and all before it."""
        self._session.acknowledge(upto)

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def wait(future: Future[T]) -> T:
    try:
        return future.result()
    finally:
        # After Ctrl-C, what has not been sent yet stays unsent.
        future.cancel()
