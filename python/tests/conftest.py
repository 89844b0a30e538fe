import asyncio
import inspect
import os
import socket
import uuid

import pytest
from support import OBEY, SIZE, Relay

from rollscore import AsyncClient, Client, LocalServer
from rollscore._http import retry


@pytest.fixture(scope="session", autouse=True)
def _own_environment():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("ROLLSCORE_", "NODE_EXTRA_CA"))]:
            patch.delenv(name)
        patch.setattr(retry, "_FIRST_PAUSE", 0.002)
        patch.setattr(retry, "_LONGEST_PAUSE", 0.064)
        yield


@pytest.fixture(scope="session")
def server():
    with LocalServer(OBEY, group_size=2, workers=1, settings={"server.max_runs": 200}) as started:
        yield started


@pytest.fixture(scope="session")
def math_server():
    with LocalServer("math", workers=1) as started:
        yield started


@pytest.fixture(scope="session")
def group_server():
    """The reward is the completion's number, plus 100 for each member of its group."""
    terms = {"obey": {"use": OBEY}, "size": {"use": SIZE, "weight": 100}}
    with LocalServer(settings={"rubrics": {"default": terms, "plain": OBEY}}, workers=1) as started:
        yield started


@pytest.fixture
def relay(server):
    with Relay(server.url) as started:
        yield started
        started.shutdown()


@pytest.fixture
def dead_url():
    """A port that this test holds and does not listen on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


class Blocking:
    """An AsyncClient behind Client's interface. Each call has a new event loop."""

    def __init__(self, *arguments, **keywords):
        self._client = AsyncClient(*arguments, **keywords)

    def __getattr__(self, name):
        method = getattr(self._client, name)
        return (lambda *a, **k: asyncio.run(method(*a, **k))) if inspect.iscoroutinefunction(method) else method

    def groups(self, **keywords):
        loop = asyncio.new_event_loop()
        groups = self._client.groups(**keywords)
        try:
            while True:
                yield loop.run_until_complete(groups.__anext__())
        except StopAsyncIteration:
            return
        finally:
            loop.run_until_complete(groups.aclose())
            loop.close()


@pytest.fixture(params=[Client, Blocking], ids=["sync", "async"])
def connect(request):
    """Makes clients of either kind, in a run of the test's own."""
    run = uuid.uuid4().hex
    return lambda url, **keywords: request.param(url, **{"run": run, **keywords})
