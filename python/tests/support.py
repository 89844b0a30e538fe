"""What the tests share."""

import importlib
import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
MAIN = str(CHECKOUT / "dist" / "cli" / "main.js")
DOCUMENTED_URL = "http://127.0.0.1:8377"
OBEY = f"{Path(__file__).with_name('plugin.mjs')}:obey"
SIZE = f"{Path(__file__).with_name('plugin.mjs')}:Size"


def need(module):
    """Imports a trainer's module. Where it is missing, the test is skipped, but fails in CI."""
    return importlib.import_module(module) if os.environ.get("CI") else pytest.importorskip(module)


def numbers(count, size=2):
    """Rollouts whose rewards are 0, 1, 2 and so on, in groups of `size`."""
    return [{"group": f"g{number // size}", "completion": str(number)} for number in range(count)]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def snippet(heading, language, url=DOCUMENTED_URL, index=0):
    """A code block in that language under a heading of docs/trainers.md, pointed at `url`."""
    sections = (CHECKOUT / "docs" / "trainers.md").read_text().split("\n## ")
    [section] = [text for text in sections if text.startswith(f"{heading}\n")]
    return re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL)[index].replace(DOCUMENTED_URL, url)


def shell_words(heading, url, index=0):
    """The arguments that a shell makes of a snippet."""
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = f"printf '%s\\n' {snippet(heading, 'sh', url, index)}"
    return subprocess.check_output(["bash", "-c", script], env=env, text=True).splitlines()


class Relay(ThreadingHTTPServer):
    """
    Stands before a real server. Each request takes the next of `faults`, if any is left: a (status, headers, body) to
    answer with, "lose reply", "cut stream" (part-way through the second group), or an Event to wait for.
    """

    request_queue_size = 128

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream = upstream.removeprefix("http://")
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.faults = []
        self.requests = []
        self.sockets = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def sent(self):
        """The rollouts of the last request that had any."""
        return [json.loads(line) for line in next(body for _, body in reversed(self.requests) if body).splitlines()]

    def drop_connections(self):
        for each in self.sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def handle_error(self, request, client_address):
        pass


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.sockets.append(self.connection)

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.path, body))
        fault = self.server.faults.pop(0) if self.server.faults else None
        if isinstance(fault, tuple):
            return self.answer(*fault)
        if isinstance(fault, threading.Event):
            fault.wait(60)
        upstream = HTTPConnection(self.server.upstream)
        upstream.request(self.command, self.path, body or None, dict(self.headers))
        response = upstream.getresponse()
        reply = response.read()
        upstream.close()
        self.close_connection = fault in ("lose reply", "cut stream")
        if fault == "cut stream":
            part = reply[: reply.index(b"\n\n") + 80]
            self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n" % (len(part), part))
        elif fault != "lose reply":
            store = {name: value for name, value in response.getheaders() if name == "rollscore-store"}
            self.answer(response.status, {"Retry-After": "0", **store}, reply)

    do_GET = do_POST

    def answer(self, status, headers, body):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
