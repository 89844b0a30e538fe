"""Makes calls one after another on the main thread, where signal-based time-outs work."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Awaitable
from time import monotonic
from typing import cast

from . import channel
from .errors import failure
from .results import to_json
from .rollout import Rollout
from .terms import Term

YIELD_SECONDS = 0.05
_PLAIN = (float, int, bool, dict, list)


def serve(requests: channel.Requests, terms: list[Term | None], loop: asyncio.AbstractEventLoop) -> None:
    batch: list[str] = []
    while (line := requests.line()) is not None:
        if line:
            batch.append(line)
            continue
        _work(batch, cast("list[Term]", terms), loop)
        batch.clear()
        channel.reply("")


def _work(batch: list[str], terms: list[Term], loop: asyncio.AbstractEventLoop) -> None:
    last = monotonic()
    position = os.pwrite(channel.JOURNAL, b"\n", 0)
    for line in batch:
        call_id, index, _, payloads = channel.parse_call(line)
        term = terms[index]
        try:
            returned, read = term.start([Rollout(payload) for payload in payloads])
            # A decorator can hide that a function is async.
            if type(returned) not in _PLAIN and isinstance(returned, Awaitable):
                returned = loop.run_until_complete(returned)
            results = to_json(read(returned))
        except BaseException as error:
            results = to_json(failure(error))
        ended = monotonic()
        position += os.pwrite(channel.JOURNAL, f"{channel.format_reply(call_id, ended - last, results)}\n".encode(), position)
        if monotonic() - last > YIELD_SECONDS:
            return
        last = ended
