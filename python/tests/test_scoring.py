import asyncio
import datetime
import math
import multiprocessing
import pickle
import threading
from decimal import Decimal
from types import MappingProxyType

import numpy as np
import pytest
from support import OBEY, eventually, numbers

from rollscore import AsyncClient, Client, LocalServer, RefusedError, RollscoreError


@pytest.fixture(scope="module")
def small_server():
    settings = {"server.max_records": 10, "server.max_body_bytes": 20_000, "output.keep": "all"}
    with LocalServer(OBEY, workers=1, settings=settings) as started:
        yield started


def test_rows_are_typed(connect, server):
    scored, failed, skipped = connect(server.url).score({"completion": text} for text in ["1", "fail", "skip"])
    assert (scored.reward, scored.correct, scored.advantage) == (1, True, None)
    assert isinstance(scored.reward, float)
    assert scored.scores["obey"].metrics == {"length": 1}
    assert (failed.reward, failed.scores["obey"].code) == (None, "threw")
    assert (skipped.reward, skipped.scores["obey"].status) == (None, "skipped")


def test_a_long_list_is_split_and_keeps_its_order_and_ids(connect, relay):
    rows = connect(relay.url).score(numbers(2500))
    assert [(row.id, row.reward) for row in rows] == [(str(number), number) for number in range(2500)]
    assert len(relay.requests) == 10


def test_nothing_needs_no_request(connect, dead_url):
    assert connect(dead_url).score([]) == []


def test_lower_limits_are_found_by_halving(connect, small_server):
    client = connect(small_server.url)
    assert [row.reward for row in client.score(numbers(50))] == list(range(50))
    with pytest.raises(RefusedError, match="413"):
        client.score([{"completion": "x" * 30_000}])
    with pytest.raises(RefusedError, match="never split"):
        client.score(numbers(50), advantages=True)


def test_advantages_see_groups_that_span_a_long_list(connect, server):
    rollouts = [{"group": number % 800, "completion": str(number)} for number in range(1600)]
    advantages = [row.advantage for row in connect(server.url).score(rollouts, advantages=True)]
    assert advantages == pytest.approx([-(0.5**0.5)] * 800 + [0.5**0.5] * 800)


def test_a_bad_rollout_is_named_by_its_place_in_the_call(connect, server):
    with pytest.raises(RefusedError, match=r"rollouts\[1500\]: no completion") as raised:
        connect(server.url).score([*numbers(1500), {"reference": "1"}])
    assert pickle.loads(pickle.dumps(raised.value)).field == "rollouts[1500]"


def test_score_one_refuses_a_whole_group(connect, server):
    with pytest.raises(RollscoreError, match="2 rollouts"):
        connect(server.url).score_one({"completions": ["1", "2"]})


def all_at_once(relay, rollouts):
    """Holds the only connection until every call is waiting."""
    gate = threading.Event()
    relay.faults = [gate]
    client = AsyncClient(relay.url, connections=1)

    async def main():
        calls = [asyncio.ensure_future(client.score([rollout])) for rollout in rollouts]
        await asyncio.sleep(0)
        gate.set()
        return await asyncio.gather(*calls, return_exceptions=True)

    return asyncio.run(main())


def test_concurrent_single_calls_share_requests(relay):
    results = all_at_once(relay, numbers(3000))
    assert [(row.id, row.reward) for [row] in results] == [("0", number) for number in range(3000)]
    assert len(relay.requests) <= 4


def test_odd_records_do_not_disturb_the_calls_beside_them(relay):
    odd = [{"reference": "1"}, {"completions": ["7", "8"]}, {"type": "group_end", "group": "g"}]
    *before, bad, whole, marker, [after] = all_at_once(relay, [*numbers(9), *odd, {"completion": "9"}])
    assert [row.reward for [row] in before] == list(range(9))
    assert (bad.status, bad.field) == (400, "rollouts[0]")
    assert ([row.reward for row in whole], marker, after.reward) == ([7, 8], [], 9)


def test_a_cancelled_call_is_not_sent(relay):
    gate = threading.Event()
    relay.faults = [gate]
    client = AsyncClient(relay.url, connections=1)

    async def main():
        first = asyncio.ensure_future(client.score_one({"completion": "1"}))
        await asyncio.to_thread(eventually, lambda: relay.requests)
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(client.score_one({"completion": "unwanted"}), 0.01)
        gate.set()
        return await asyncio.gather(first, client.score_one({"completion": "2"}))

    assert [row.reward for row in asyncio.run(main())] == [1, 2]
    assert not any(b"unwanted" in body for _, body in relay.requests)


def test_values_are_made_json(small_server):
    values = {
        "array": np.arange(4).reshape(2, 2),
        "scalars": np.array([np.float32(0.5), np.bool_(True), np.str_("a"), np.longdouble(2)], dtype=object),
        "keys": MappingProxyType({np.int64(1): {2}}),
        "others": (Decimal("0.10"), datetime.date(2020, 1, 2), "\ud800é\n"),
        "big": [10**30 + 1, np.uint64(2**64 - 1), 10**5000],
    }
    row = small_server.client().score_one({"id": 2**70, "completion": "1", "values": values})
    assert row.id == str(2**70)
    assert row.kept["values"] == {
        "array": [[0, 1], [2, 3]],
        "scalars": [0.5, True, "a", 2],
        "keys": {"1": [2]},
        "others": ["0.10", "2020-01-02", "\ud800é\n"],
        "big": [10**30 + 1, 2**64 - 1, "1" + "0" * 5000],
    }


def test_nan_is_carried_and_is_no_reference(math_server):
    rollouts = [
        {"completion": r"\boxed{1}", "reference": "1", "metadata": {"a": math.nan, "b": np.float32("-inf")}},
        {"completion": r"\boxed{1}", "reference": math.nan},
    ]
    assert [row.reward for row in math_server.client().score(rollouts)] == [1, None]


def test_what_cannot_be_json_is_named(dead_url):
    client = Client(dead_url)
    with pytest.raises(TypeError, match=r"rollouts\[1\]\.metadata\.images\[0\]: object"):
        client.score([{"completion": "1"}, {"completion": "1", "metadata": {"images": [object()]}}])
    loop = {"completion": "1"}
    loop["self"] = loop
    with pytest.raises(TypeError, match="contains itself"):
        client.score_one(loop)
    with pytest.raises(TypeError, match="must be a mapping"):
        client.score({"completion": "1"})


def reward_through(client, results):
    results.put(client.score_one({"completion": "3"}).reward)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_used_client_works_in_another_process(relay, method):
    client = Client(relay.url)
    client.score_one({"completion": "1"})
    context = multiprocessing.get_context(method)
    results = context.Queue()
    child = context.Process(target=reward_through, args=(client, results))
    child.start()
    assert results.get(timeout=60) == 3
    child.join()
    assert client.score_one({"completion": "2"}).reward == 2
    assert len(relay.sockets) == 2


@pytest.fixture(scope="module")
def counting_server(tmp_path_factory):
    path = tmp_path_factory.mktemp("rewards") / "count.py"
    path.write_text("def count(completions, **_):\n    return [len(completions)] * len(completions)\n")
    with LocalServer(f"{path}:count", workers=1) as started:
        yield started


def test_a_function_of_lists_gets_a_long_call_whole(connect, counting_server):
    assert {row.reward for row in connect(counting_server.url).score(numbers(2500))} == {2500}


def test_a_function_of_lists_never_gets_calls_joined(counting_server):
    async def at_once():
        client = AsyncClient(counting_server.url, connections=1)
        return await asyncio.gather(*(client.score([rollout]) for rollout in numbers(50)))

    assert [row.reward for (row,) in asyncio.run(at_once())] == [1] * 50


def test_long_texts_arrive_as_they_are_in_any_shape():
    texts = ['"é😀\\\n@prompt 3\n' * 200, "half a pair \ud83d" * 100]
    completions = [*texts, *([{"role": "assistant", "content": text}] for text in texts)] * 150
    rollouts = [{"prompt": texts[0], "completion": completion, "reference": "1"} for completion in completions]
    with LocalServer("gsm8k", workers=1, settings={"output.keep": "all"}) as keeping:
        rows = keeping.client().score(rollouts)
    assert [row.kept for row in rows] == rollouts
    assert [row.id for row in rows] == [str(at) for at in range(len(rollouts))]
