"""Runs async functions side by side on one lasting event loop."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from time import monotonic
from typing import cast

from . import channel
from .errors import failure
from .results import to_json
from .rollout import Payload, Rollout
from .terms import Term

HEARTBEAT_SECONDS = 0.025
MARK_BYTES = 32
# However long other calls block the loop, a call ends within this many of its time-outs.
MOST_TIMEOUTS = 10
MAX_THREADS = 1024


class Running:
    def __init__(self, call_id: int, limit: float) -> None:
        self.id = call_id
        self.limit = limit
        self.started_at = 0.0
        # The time that other calls had held the loop for, by its start. Its own steps add to it.
        self.excused_from = 0.0
        self.task: asyncio.Task[None] | None = None
        # Whether each piece of work that it gave to a thread is running.
        self.in_threads: list[Callable[[], bool]] = []


_origin: ContextVar[Running | None] = ContextVar("origin", default=None)


def serve(requests: channel.Requests, terms: list[Term | None], loop: asyncio.AbstractEventLoop) -> None:
    server = Server(requests, cast("list[Term]", terms), loop)
    server.follow_steps()
    _follow_threads()
    # The default is a few threads, behind which calls would queue while their time runs.
    loop.set_default_executor(ThreadPoolExecutor(MAX_THREADS))
    loop.add_reader(channel.REQUESTS, server.read)
    loop.call_soon(server.start_calls)
    loop.call_soon(server.beat)
    loop.run_forever()


def _follow_threads() -> None:
    """Notes the work that each call gives to any pool of threads, its own or the loop's."""
    submit: Callable[..., Future[object]] = ThreadPoolExecutor.submit

    def noted(executor: ThreadPoolExecutor, /, *arguments: object, **keywords: object) -> Future[object]:
        future = submit(executor, *arguments, **keywords)
        if (call := _origin.get()) is not None:
            call.in_threads.append(future.running)
        return future

    ThreadPoolExecutor.submit = noted  # type: ignore[method-assign, assignment]


class Server:
    def __init__(self, requests: channel.Requests, terms: list[Term], loop: asyncio.AbstractEventLoop) -> None:
        self._requests = requests
        self._terms = terms
        self._loop = loop
        self._running: set[Running] = set()
        self._steps = 0
        self._busy = 0.0

    def follow_steps(self) -> None:
        """Notes whose code holds the loop, so that a block is pinned on its cause and excused for the others.

        asyncio has no public hook for this. Every callback and every step of a task goes through Handle._run.
        """
        run = asyncio.Handle._run

        def noted(handle: asyncio.Handle) -> None:
            call = handle._context.get(_origin)  # type: ignore[attr-defined]
            if call is None:
                return run(handle)
            entered_at = monotonic()
            self._mark(call.id)
            try:
                return run(handle)
            finally:
                self._mark(-1)
                held = monotonic() - entered_at
                self._busy += held
                call.excused_from += held

        asyncio.Handle._run = noted  # type: ignore[method-assign, assignment]

    def read(self) -> None:
        if not self._requests.read():
            self._loop.stop()
        self.start_calls()

    def start_calls(self) -> None:
        while self._requests.lines:
            call_id, index, limit_ms, payloads = channel.parse_call(self._requests.lines.popleft())
            call = Running(call_id, limit_ms / 1000)
            # A task copies the context that it is created in.
            token = _origin.set(call)
            call.task = self._loop.create_task(self._answer(call, self._terms[index], payloads))
            _origin.reset(token)

    def beat(self) -> None:
        if self._running:
            self._mark(-1)
        now = monotonic()
        # Oldest first, so that a call whose thread is stuck is reported before those that queue behind it.
        for call in sorted(self._running, key=lambda call: call.started_at):
            elapsed = now - call.started_at
            if elapsed - (self._busy - call.excused_from) >= call.limit or elapsed >= MOST_TIMEOUTS * call.limit:
                # A thread cannot be cancelled, so one that is left running spoils the process.
                spoiled = any(running() for running in call.in_threads)
                self._finish(call, to_json({"failed": "timeout", "message": "", "spoiled": spoiled}))
                if call.task is not None:
                    call.task.cancel()
        self._loop.call_later(HEARTBEAT_SECONDS, self.beat)

    async def _answer(self, call: Running, term: Term, payloads: list[Payload]) -> None:
        call.started_at, call.excused_from = monotonic(), self._busy
        self._running.add(call)
        try:
            returned, read = term.start(list(map(Rollout, payloads)))
            result = await cast("Awaitable[object]", returned)
            channel.leave_if_forked()
            self._finish(call, to_json(read(result)))
        except BaseException as error:
            channel.leave_if_forked(error)
            if call in self._running:
                self._finish(call, to_json(failure(error)))

    def _finish(self, call: Running, results: str) -> None:
        if call in self._running:
            self._running.remove(call)
            channel.reply(channel.format_reply(call.id, monotonic() - call.started_at, results))

    def _mark(self, call_id: int) -> None:
        self._steps += 1
        os.pwrite(channel.REPLY_FILE, f"{self._steps} {call_id} ".ljust(MARK_BYTES).encode(), 0)
