"""A server is killed, and another starts on its port with nothing kept."""

import json
import os
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from itertools import islice
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from support import MAIN, OBEY, Relay, eventually, numbers

from rollscore import Client, RefusedError, RejectedError, UnreachableError

PATIENT = {"retries": 100}


class Restartable:
    def __init__(self, *flags):
        self._flags = flags
        self._port = 0
        self.start()
        self.url = f"http://127.0.0.1:{self._port}"

    def start(self, *flags):
        command = ["node", MAIN, "serve", f"--port={self._port}", "--stop-with-stdin", f"--reward={OBEY}"]
        command += ["--workers=1", "--group-size=2", *self._flags, *flags]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self._port = re.search(r"listening on \S+:(\d+)", self._process.stderr.readline())[1]

    def kill(self):
        with self._process:
            self._process.kill()

    def restart(self, *flags):
        self.kill()
        self.start(*flags)


@pytest.fixture
def start(monkeypatch):
    monkeypatch.setattr("rollscore._http.retry._LONGEST_PAUSE", 0.5)
    started = []
    yield lambda *flags: started.append(Restartable(*flags)) or started[-1]
    for server in started:
        server.kill()


def members(group, *rewards, **fields):
    return [{"group": group, "completion": str(reward), **fields} for reward in rewards]


def marker(group, **fields):
    return {"type": "group_end", "group": group, **fields}


def rewards(groups, count):
    return sorted([row.reward for row in group.rollouts] for group in islice(groups, count))


def is_drained(client, groups):
    """Whether a group that is sent now is the next to come."""
    client.upload(members("last", -1, -2, group_size=2))
    return next(groups).group == "last"


def held(client):
    return [json.loads(copy.text) for copy in client._session._buffer._backlog.in_order()]


def test_a_reader_alone_brings_back_what_was_unfinished(connect, start):
    server = start()
    client = connect(server.url, **PATIENT)
    client.upload(members("read", 0, 1))
    assert rewards(client.groups(), 1) == [[0, 1]]
    client.upload([*members("unread", 2, 3), *members("half", 4)])
    server.restart()
    groups = client.groups()
    assert rewards(groups, 1) == [[2, 3]]
    client.upload(members("half", 5))
    assert rewards(groups, 1) == [[4, 5]]
    assert is_drained(client, groups)
    assert held(client) == []


def test_new_rollouts_and_markers_wait_for_the_old(connect, start):
    server = start("--group-size=100")
    client = connect(server.url)
    client.upload([*members("a", 0), marker("a"), marker("b", size=2), *members("b", 1)])
    assert rewards(client.groups(), 1) == [[0]]
    client.upload(members("a", 2, 3))
    server.restart()
    assert client.upload([*members("a", 4), marker("a"), *members("b", 5), *members("a", 6), marker("a")]).accepted == 3
    groups = client.groups()
    assert rewards(groups, 3) == [[1, 5], [2, 3, 4], [6]]
    assert held(client) == []


def test_a_stream_comes_out_once_and_whole_over_many_restarts(connect, start):
    server = start("--drop-flat", "--set=server.max_unacknowledged=150")
    client = connect(server.url, **PATIENT)
    # Each group's halves are far apart, and every third group is flat.
    lines = [
        members(f"g{number}", number + half * (number % 3) / 4, padding="x" * 8000)[0]
        for block in range(0, 600, 150)
        for half in (0, 1)
        for number in range(block, block + 150)
    ]
    with ThreadPoolExecutor() as pool:
        upload = pool.submit(client.upload, lines)
        groups = client.groups()
        seen = []
        for _ in range(2):
            seen += rewards(groups, 100)
            server.restart()
        seen += rewards(groups, 200)
        receipt = upload.result()
    assert receipt.accepted + receipt.duplicates == 1200
    assert sorted(seen) == [[number, number + number % 3 / 4] for number in range(600) if number % 3]
    assert is_drained(client, groups)


def test_a_group_that_came_before_its_receipt_is_not_sent_again(start):
    server = start()
    with Relay(server.url) as relay, ThreadPoolExecutor() as pool:
        client = Client(relay.url, **PATIENT)
        assert list(client.groups(follow=False)) == []
        restarted = threading.Event()
        relay.faults = ["lose reply", restarted]
        upload = pool.submit(client.upload, [{"group": "early", "completions": ["0", "1"]}])
        eventually(lambda: not relay.faults)
        eventually(lambda: rewards(client.groups(follow=False), 2) == [[0, 1]])
        server.restart()
        restarted.set()
        assert (upload.result().accepted, upload.result().duplicates) == (0, 2)
        direct = Client(server.url)
        assert is_drained(direct, direct.groups())
        relay.shutdown()


def test_a_separate_reader_skips_what_it_has_had(connect, start):
    server = start()
    producer, groups = connect(server.url), connect(server.url, **PATIENT).groups()
    producer.upload(numbers(3))
    assert rewards(groups, 1) == [[0, 1]]
    server.restart()
    producer.upload(members("g1", 3))
    assert rewards(groups, 1) == [[2, 3]]
    assert is_drained(producer, groups)


def test_past_the_bound_the_oldest_groups_go_whole(start, caplog):
    server = start("--group-size=3")
    client = Client(server.url, resend_bytes=550_000)
    client.upload(members(f"g{number % 4}", number, padding="x" * 100_000)[0] for number in range(4))
    client.upload(members("g0", 4, padding="x" * 100_000) + members("g2", 6, padding="x" * 100_000))
    client.upload(members("g3", 7, padding="x" * 100_000))
    assert [line["completion"] for line in held(client)] == ["2", "3", "6", "7"]
    server.restart()
    client.upload([*members("g2", 10), *members("g3", 11)])
    assert rewards(client.groups(), 2) == [[2, 6, 10], [3, 7, 11]]
    assert "except 3 rollouts that did not fit in resend_bytes" in caplog.text


def test_a_reader_that_gave_up_can_start_again(start):
    server = start()
    client = Client(server.url, retries=1)
    client.upload(members("read", 0, 1))
    read = next(client.groups())
    client.upload(members("unread", 2, 3))
    server.kill()
    with pytest.raises(UnreachableError):
        next(client.groups())
    server.start()
    client.acknowledge(read)
    assert rewards(client.groups(after=read.cursor), 1) == [[2, 3]]


def test_a_reader_raises_if_resending_fails(start, monkeypatch):
    monkeypatch.setattr("rollscore._http.transport.RETRIED_STATUSES", set())
    server = start()
    client = Client(server.url)
    client.upload(members("a", 0) + members("b", 1))
    server.restart("--set=group.max_open=1")
    with pytest.raises(RefusedError, match="max_open"):
        next(client.groups())


def test_nothing_is_kept_for_a_server_that_writes_a_file(start):
    client = Client(start("-o", os.devnull).url)
    assert client.upload(numbers(3)).accepted == 3
    assert held(client) == []


@pytest.mark.parametrize(
    "rollouts",
    [
        [{"id": number, "prompt_id": 7, "data_source": "t", "step": "3", "completion": "1"} for number in (0, 1.0)],
        [{"prompt": [{"role": "user", "content": "hi"}], "completion": "1"}] * 2,
        [{"id": "whole", "responses": ["1", "2", "3"]}],
        [{"completion": "1"}],
        [marker("g", size=1), *members("g", 1)],
        [*members("g", 1), {"group": "g"}, marker("g")],
    ],
    ids=["aliases", "prompt", "whole", "ungrouped", "announced", "rejected"],
)
def test_copies_go_once_their_group_is_delivered(connect, server, rollouts):
    client = connect(server.url)
    with suppress(RejectedError):
        client.upload(rollouts)
    assert held(client) != []
    next(client.groups())
    assert held(client) == []


def epoch(count=2):
    return [{**rollout, "id": number} for number, rollout in enumerate(numbers(count))]


@pytest.mark.parametrize("separate", [False, True], ids=["own reader", "separate reader"])
def test_the_same_ids_and_texts_again_are_a_new_sampling(connect, server, relay, separate):
    client = connect(relay.url)
    relay.faults = ["lose reply"]
    assert client.upload(epoch()).duplicates > 0
    assert [client.upload(rollouts).accepted for rollouts in (epoch(), epoch() * 2)] == [2, 4]
    eventually(lambda: len(list(connect(server.url).groups(follow=False, acknowledge=False))) == 4)
    delivered = list((connect(server.url) if separate else client).groups(follow=False))
    assert [[row.id for row in group.rollouts] for group in delivered] == [["0", "1"]] * 4
    assert len({group.id for group in delivered}) == 4
    assert separate or held(client) == []


def test_each_sampling_comes_once_over_a_restart(connect, start):
    server = start()
    client = connect(server.url, **PATIENT)
    client.upload(epoch())
    first = next(client.groups())
    client.upload(epoch() * 2)
    assert next(client.groups()) == first
    second = next(client.groups(after=first.cursor))
    server.restart()
    groups = client.groups()
    assert next(groups).id not in (first.id, second.id)
    assert is_drained(client, groups)
    assert held(client) == []


def test_another_producer_s_ids_with_other_rewards_are_not_skipped(start):
    server = start("--set=server.retry_window=1ms")
    groups = Client(server.url).groups(acknowledge=False)
    for reward in (0, 5):
        body = json.dumps([{"id": seat, "group": "g", "completion": str(reward + seat)} for seat in (0, 1)]).encode()
        request = Request(f"{server.url}/v1/rollouts", body, {"Content-Type": "application/json"})
        eventually(lambda request=request: json.load(build_opener(ProxyHandler({})).open(request))["accepted"] == 2)
        group = next(groups)
        Client(server.url).acknowledge(group)
        assert group.mean == reward + 0.5


def test_resending_goes_past_groups_that_find_no_room(start):
    server = start()
    client = Client(server.url, **PATIENT)
    client.upload(members(group, seat)[0] for seat in (0, 1) for group in "abc")
    server.restart("--set=group.max_open=2")
    assert rewards(client.groups(), 3) == [[0, 1]] * 3


def test_a_group_that_comes_again_under_a_new_cursor_is_skipped(connect, server, relay):
    connect(server.url).upload(numbers(2))
    first = next(connect(server.url).groups())
    record = {key: value for key, value in asdict(first).items() if key != "rollouts"}
    events = [{**record, "id": name, "cursor": f"c{at}", "rollouts": []} for at, name in enumerate("aab")]
    stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode()
    relay.faults = [(200, {}, stream), *[(200, {}, b"{}")] * 3]
    assert [group.cursor for group in connect(relay.url).groups()] == ["c0", "c2"]
    assert [json.loads(body)["cursor"] for _, body in relay.requests[1:]] == ["c0", "c1", "c2"]


def test_a_server_that_keeps_its_state_is_sent_nothing_twice(connect, server, relay):
    client = connect(relay.url, retries=1)
    client.upload(members("g", 0))
    relay.drop_connections()
    relay.faults = [(503, {"Retry-After": "0"}, b"the disk is full")] * 4
    assert client.upload(members("g", 1)).accepted == 1
    assert [json.loads(body)["completion"] for _, body in relay.requests] == ["0", *"11111"]
    assert rewards(connect(server.url).groups(), 1) == [[0, 1]]
