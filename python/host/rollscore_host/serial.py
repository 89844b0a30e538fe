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
    while batch := requests.batch():
        _work(batch, cast("list[Term]", terms), loop)
        channel.reply("")


def _work(batch: list[str], terms: list[Term], loop: asyncio.AbstractEventLoop) -> None:
    last = monotonic()
    position = os.pwrite(channel.REPLY_FILE, b"\n", 0)
    for line in batch:
        call_id, index, _, payloads = channel.parse_call(line)
        term = terms[index]
        try:
            returned, read = term.start(list(map(Rollout, payloads)))
            # A decorator can hide that a function is async.
            if type(returned) not in _PLAIN and isinstance(returned, Awaitable):
                returned = loop.run_until_complete(returned)
            channel.leave_if_forked()
            results = to_json(read(returned))
        except BaseException as error:
            channel.leave_if_forked(error)
            results = to_json(failure(error))
        ended = monotonic()
        position += os.pwrite(
            channel.REPLY_FILE, f"{channel.format_reply(call_id, ended - last, results)}\n".encode(), position
        )
        if monotonic() - last > YIELD_SECONDS:
            return
        last = ended
