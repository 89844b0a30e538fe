"""The threads that wait on the network. Both clients use them, so no connection belongs to an event loop."""

from __future__ import annotations

import threading
from collections import deque
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Callable, TypeVar

T = TypeVar("T")

_IDLE_SECONDS = 5.0


class Threads:
    """Starts threads as needed and lets idle ones go. Unlike an executor's, they never delay the process's exit."""

    def __init__(self, most: int) -> None:
        self.most = most
        self._jobs: deque[Callable[[], None]] = deque()
        self._changed = threading.Condition()
        self._alive = 0
        self._idle = 0

    def run(self, job: Callable[[], None]) -> None:
        """The job must deal with its own errors."""
        with self._changed:
            if len(self._jobs) >= self._idle and self._alive < self.most:
                threading.Thread(target=self._work, name="rollscore", daemon=True).start()
                self._alive += 1
            self._jobs.append(job)
            self._changed.notify()

    def submit(self, work: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()

        def job() -> None:
            if future.cancelled():
                return
            try:
                resolve(future, work())
            except Exception as error:
                fail(future, error)

        self.run(job)
        return future

    def _work(self) -> None:
        while (job := self._next_job()) is not None:
            job()
            del job

    def _next_job(self) -> Callable[[], None] | None:
        with self._changed:
            self._idle += 1
            self._changed.wait_for(lambda: self._jobs, _IDLE_SECONDS)
            self._idle -= 1
            if self._jobs:
                return self._jobs.popleft()
            self._alive -= 1
            return None


def resolve(future: Future[T], value: T) -> None:
    """Does nothing if the future was cancelled or has failed."""
    with suppress(InvalidStateError):
        future.set_result(value)


def fail(future: Future[T], error: BaseException) -> None:
    with suppress(InvalidStateError):
        future.set_exception(error)


def concatenated(parts: list[Future[list[T]]]) -> Future[list[T]]:
    """The parts' items in order. The first failure, or a cancellation, cancels the parts that are left."""
    whole: Future[list[T]] = Future()
    waiting = set(parts)

    def on_part(part: Future[list[T]]) -> None:
        if part.cancelled():
            return
        if (error := part.exception()) is not None:
            return fail(whole, error)
        waiting.discard(part)
        if not waiting:
            resolve(whole, [item for each in parts for item in each.result()])

    whole.add_done_callback(lambda _: [part.cancel() for part in parts])
    for part in parts:
        part.add_done_callback(on_part)
    if not parts:
        resolve(whole, [])
    return whole


def recovered(
    first: Future[T], is_known: Callable[[BaseException], bool], second: Callable[[], Future[T]]
) -> Future[T]:
    """The result of `first`, or of `second()` if the first fails in the known way. A cancellation reaches both."""
    outcome: Future[T] = Future()

    def follow(attempt: Future[T]) -> None:
        outcome.add_done_callback(lambda _: attempt.cancel())
        attempt.add_done_callback(on_done)

    def on_done(attempt: Future[T]) -> None:
        if attempt.cancelled():
            return
        if (error := attempt.exception()) is None:
            resolve(outcome, attempt.result())
        elif attempt is first and is_known(error):
            follow(second())
        else:
            fail(outcome, error)

    follow(first)
    return outcome
