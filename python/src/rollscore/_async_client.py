"""The client for asyncio."""

from __future__ import annotations

from asyncio import wrap_future
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Iterable
from functools import partial

from ._base_client import BaseClient, only_row
from ._http.threads import Threads
from ._records import Group, Receipt, Rollout, Row


class AsyncClient(BaseClient):
    """`Client` with methods to await. It belongs to no event loop, so each call may have a new one."""

    async def score(self, rollouts: Iterable[Rollout], *, advantages: bool = False) -> list[Row]:
        """See `Client.score`."""
        return await wrap_future(self._session.scoring.score(rollouts, advantages))

    async def score_one(self, rollout: Rollout) -> Row:
        """See `Client.score_one`."""
        return only_row(await self.score([rollout]))

    async def upload(self, rollouts: Iterable[Rollout] | AsyncIterable[Rollout]) -> Receipt:
        """See `Client.upload`."""
        upload = self._session.upload()
        async for rollout in rollouts if isinstance(rollouts, AsyncIterable) else _each(rollouts):
            if (room := upload.add(rollout)) is not None:
                await wrap_future(room)
        return await wrap_future(upload.finish())

    async def groups(
        self, *, follow: bool = True, after: str | None = None, acknowledge: bool = True
    ) -> AsyncGenerator[Group, None]:
        """See `Client.groups`."""
        reader = self._session.reader(follow, after, acknowledge)
        arrivals = reader.arrivals()
        thread = Threads(1)
        try:
            while (group := await wrap_future(thread.submit(lambda: next(arrivals, None)))) is not None:
                # Not in the thread, whose group is thrown away if this task is cancelled.
                if reader.claim(group):
                    yield group
        finally:
            reader.interrupt()

    async def acknowledge(self, upto: Group | str) -> None:
        """See `Client.acknowledge`."""
        session = self._session
        await wrap_future(session.acknowledgers.submit(partial(session.acknowledge, upto)))

    async def __aenter__(self) -> AsyncClient:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()


async def _each(rollouts: Iterable[Rollout]) -> AsyncIterator[Rollout]:
    for rollout in rollouts:
        yield rollout
