import threading
import traceback
from email.utils import formatdate
from types import SimpleNamespace

import pytest
from support import OBEY

from rollscore import Client, ConfigError, LocalServer, RefusedError, UnreachableError
from rollscore._http import retry

ONE = {"completion": "1"}
TOKEN = "s3cret/token"


@pytest.fixture
def pauses(monkeypatch):
    """Retries wait in virtual time."""
    taken = []
    clock = SimpleNamespace(sleep=taken.append, monotonic=lambda: sum(taken), time=lambda: 1000)
    monkeypatch.setattr(retry, "time", clock)
    return taken


def test_one_connection_serves_call_after_call_and_is_replaced_when_lost(connect, relay):
    client = connect(relay.url, retries=0)
    for _ in range(5):
        client.score_one(ONE)
    assert len(relay.sockets) == 1
    relay.drop_connections()
    assert client.score_one(ONE).reward == 1


def test_retry_after_is_honoured_with_jitter(connect, relay, pauses):
    waits = [(429, "3"), (429, "3"), (503, formatdate(1007, usegmt=True)), (503, "soon")]
    relay.faults = [(status, {"Retry-After": wait}, b"") for status, wait in waits]
    assert connect(relay.url).score_one(ONE).reward == 1
    assert [int(pause) for pause in pauses] == [3, 3, 7, 0]
    assert pauses[0] != pauses[1]


@pytest.mark.parametrize(
    ("status", "requests"), [(400, 1), (409, 2), (500, 1), (302, 1), (502, 3), (503, 10), (429, 10)]
)
def test_retries_are_bounded(relay, pauses, status, requests):
    relay.faults = [(status, {"Retry-After": "10"}, b"no")] * 20
    with pytest.raises(RefusedError, match=f"{status}: no"):
        Client(relay.url, retries=2, timeout=100).score_one(ONE)
    assert len(relay.requests) == requests


def test_a_server_that_is_down_raises(connect, dead_url):
    client = connect(dead_url)
    for call in (lambda: client.score([ONE]), lambda: client.upload([ONE] * 5000), lambda: list(client.groups())):
        with pytest.raises(UnreachableError, match=dead_url):
            call()


def test_a_silent_server_raises(connect, relay):
    gate = threading.Event()
    relay.faults = [gate]
    with pytest.raises(UnreachableError, match="timed out"):
        connect(relay.url, timeout=0.1).score_one(ONE)
    gate.set()


def test_another_kind_of_server_is_noticed(relay):
    relay.faults = [(200, {}, b"<html>")]
    with pytest.raises(UnreachableError, match="a rollscore server"):
        Client(relay.url).score_one(ONE)


def test_proxy_variables_are_ignored(server, dead_url, monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, dead_url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert Client(server.url).score_one(ONE).reward == 1


def test_the_token_and_the_run_come_from_arguments_or_the_environment(monkeypatch):
    with LocalServer(OBEY, workers=1, token=TOKEN) as guarded:
        assert guarded.client("mine").score_one(ONE).run == "mine"
        assert Client(guarded.url.replace("//", "//rollscore:s3cret%2Ftoken@")).score_one(ONE).reward == 1
        for token, message in [(None, "needs a token"), ("other", "token is wrong")]:
            with pytest.raises(RefusedError, match=message):
                Client(guarded.url, token=token).score_one(ONE)
        for name, value in {"URL": guarded.url, "TOKEN": TOKEN, "RUN": "theirs"}.items():
            monkeypatch.setenv(f"ROLLSCORE_{name}", value)
        assert Client().score_one(ONE).run == "theirs"


def test_errors_never_show_the_token(relay, dead_url):
    relay.faults = [(403, {}, f"Bearer {TOKEN} is not allowed".encode())]
    in_url = dead_url.replace("//", "//rollscore:s3cret@")
    cases = [(relay.url, TOKEN), (in_url, None), (in_url + "x", None), (dead_url, TOKEN + "\n")]
    for url, token in [*cases, (dead_url.replace("//", f"//rollscore:{TOKEN}@"), None)]:
        with pytest.raises((RefusedError, UnreachableError, ConfigError)) as raised:
            Client(url, token=token).score_one(ONE)
        assert "s3cret" not in "".join(traceback.format_exception(raised.type, raised.value, None))
    assert "s3cret" not in repr(Client(in_url))


@pytest.mark.parametrize("url", [None, "127.0.0.1:1", "ftp://127.0.0.1", "http://127.0.0.1:1/?run=a"])
def test_a_missing_or_bad_url_is_an_error(url):
    with pytest.raises(ConfigError, match="URL"):
        Client(url)
