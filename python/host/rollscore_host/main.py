from __future__ import annotations

import asyncio
import faulthandler
import io
import json
import os
import sys

from . import channel, concurrent, serial
from .errors import LoadError, describe_at_load
from .sources import texts
from .terms import Term, load_terms, registered_rewards


def main() -> None:
    # A crash in native code then names the user's line too.
    faulthandler.enable()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(line_buffering=True, encoding="utf-8", errors="backslashreplace")
    for descriptor in (channel.REQUESTS, channel.REPLIES, channel.REPLY_FILE):
        os.set_inheritable(descriptor, False)
    # It is there before the user's modules load, since they may bind semaphores and clients to it.
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)

    requests = channel.Requests()
    terms = load(requests.line())
    role = requests.line()
    if role and json.loads(role) == "serial":
        serial.serve(requests, terms, loop)
    elif role:
        concurrent.serve(requests, terms, loop)


def load(request: str | None) -> list[Term | None]:
    if request is None:
        return []
    try:
        terms = load_terms(json.loads(request))
    except BaseException as error:
        channel.reply(json.dumps({"error": str(error) if isinstance(error, LoadError) else describe_at_load(error)}))
        return []
    traits = [term and term.traits() for term in terms]
    channel.reply(json.dumps({"terms": traits, "rewards": registered_rewards(), "sources": texts}))
    return terms
