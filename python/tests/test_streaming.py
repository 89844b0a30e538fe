import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest
from support import OBEY, eventually, numbers

from rollscore import Client, LocalServer, RefusedError, RejectedError


def waiting(client):
    return [group.group for group in client.groups(follow=False, acknowledge=False)]


def fill(client, count):
    client.upload(numbers(2 * count))
    eventually(lambda: len(waiting(client)) == count)


def test_rollouts_in_and_groups_out(connect, server):
    client = connect(server.url)
    rollouts = numbers(3000, size=100)
    assert client.upload({**rollout, "group_size": 100} for rollout in rollouts).accepted == 3000
    groups = list(islice(client.groups(), 30))
    assert sorted(row.reward for group in groups for row in group.rollouts) == list(range(3000))
    assert all(group.closed_by == "size" and group.rollouts[0].advantage < 0 for group in groups)


def test_a_rollout_is_sent_without_waiting_for_the_next(server):
    client = server.client("eager")

    def slowly():
        yield from numbers(2)
        eventually(lambda: waiting(client) == ["g0"])

    assert client.upload(slowly()).accepted == 2


def test_a_retried_upload_counts_once(connect, server, relay):
    relay.faults = ["lose reply"]
    rollouts = [{"group": "g", "completion": "1"}] * 2
    receipt = connect(relay.url).upload(rollouts)
    assert receipt.duplicates > 0
    assert receipt.accepted + receipt.duplicates == 2
    assert "id" not in rollouts[0]
    # Sent again on purpose, they are new rollouts.
    assert connect(relay.url).upload(rollouts).accepted == 2
    eventually(lambda: waiting(connect(server.url)) == ["g", "g"])


def test_rejections_raise_after_the_rest_is_sent(connect, server):
    with pytest.raises(RejectedError, match=r"rollouts\[1200\]: no completion") as raised:
        connect(server.url).upload([*numbers(1200), {"group": "g"}, *numbers(2)])
    assert raised.value.receipt.accepted == 1202


def test_a_group_is_acknowledged_only_once_it_is_handled(connect, server):
    client = connect(server.url)
    fill(client, 3)
    with pytest.raises(ZeroDivisionError):
        for group in client.groups():
            if group.group == "g1":
                raise ZeroDivisionError
    assert waiting(client) == ["g1", "g2"]
    client.acknowledge(group)
    assert [group.group for group in client.groups(follow=False)] == ["g2"]
    assert waiting(client) == []


def test_a_dropped_stream_resumes_at_its_cursor(connect, server, relay):
    fill(connect(server.url), 4)
    relay.faults = ["cut stream", "cut stream"]
    groups = list(connect(relay.url, retries=1).groups(follow=False, acknowledge=False))
    assert [group.group for group in groups] == ["g0", "g1", "g2", "g3"]
    assert [path.partition("after=")[2] for path, _ in relay.requests] == ["", groups[0].cursor, groups[1].cursor]


def test_a_foreign_cursor_raises(connect, server):
    with pytest.raises(RefusedError, match="another run"):
        list(connect(server.url).groups(after="0123456789abcdef-1"))


def test_a_replaced_consumer_ends(connect, server):
    client = connect(server.url)
    fill(client, 1)
    first, second = client.groups(acknowledge=False), client.groups(acknowledge=False)
    assert next(first).id == next(second).id
    assert list(first) == []


def test_an_async_upload_streams_and_its_consumer_can_be_cancelled(server):
    client = server.async_client("cancelled")

    async def produce():
        for rollout in numbers(2):
            yield rollout

    async def main():
        groups = client.groups()
        receipt, group = await asyncio.gather(client.upload(produce()), groups.__anext__())
        assert (receipt.accepted, group.mean) == (2, 0.5)
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(groups.__anext__(), 0.05)

    asyncio.run(main())


def test_a_producer_waits_for_the_server(relay):
    gate = threading.Event()
    relay.faults = [gate]
    made_while_held = []

    def produce():
        for rollout in numbers(5000, size=5000):
            if not gate.is_set():
                made_while_held.append(rollout)
            yield {**rollout, "group_size": 5000}

    with ThreadPoolExecutor() as pool:
        upload = pool.submit(Client(relay.url, run="held").upload, produce())
        eventually(lambda: relay.requests and len(made_while_held) >= 1024)
        gate.set()
        assert upload.result().accepted == 5000
    assert len(made_while_held) <= 2048


def test_push_back_and_low_limits_lose_nothing():
    settings = {"server.max_unacknowledged": 10, "server.max_records": 8}
    with LocalServer(OBEY, group_size=2, workers=1, settings=settings) as tight, ThreadPoolExecutor() as pool:
        client = tight.client()
        upload = pool.submit(client.upload, numbers(40))
        groups = list(islice(client.groups(), 20))
        client.acknowledge(groups[-1])
        assert upload.result().accepted == 40
        assert sorted(group.mean for group in groups) == [number + 0.5 for number in range(0, 40, 2)]


def test_rollouts_that_found_the_server_full_are_sent_again():
    # A request this long is admitted in parts, so its later groups are turned away by line and not with a 429.
    settings = {"group.max_open": 400, "group.timeout": "200ms", "server.max_runs": 2}
    with LocalServer(OBEY, group_size=2, workers=1, settings=settings) as tight:
        rollouts = [{**rollout, "padding": "x" * 2000} for rollout in numbers(600, size=1)]
        assert tight.client().upload(rollouts).accepted == 600


@pytest.mark.parametrize("limit", [{"group.max_open": 700}, {"group.max_bytes": "400KB"}], ids=["open", "bytes"])
def test_members_of_open_groups_go_past_groups_that_find_no_room(limit):
    rollouts = [{"group": number, "completion": str(seat)} for seat in range(3) for number in range(2000)]
    with LocalServer(OBEY, group_size=3, workers=1, settings=limit) as tight:
        client = tight.client()
        assert client.upload(rollouts).accepted == 6000
        groups = list(islice(client.groups(acknowledge=False), 2000))
        client.acknowledge(groups[-1])
        assert [[row.reward for row in group.rollouts] for group in groups] == [[0, 1, 2]] * 2000


def test_an_upload_that_never_finds_room_raises():
    tight = LocalServer(OBEY, group_size=2, workers=1, settings={"group.max_open": 1})
    with tight, pytest.raises(RefusedError, match="max_open"):
        Client(tight.url, timeout=1).upload(numbers(2, size=1))
