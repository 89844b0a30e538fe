import asyncio

import pytest
from support import need, snippet

from rollscore import Client

vf = need("verifiers.v1")


class Data(vf.TaskData):
    answer: str


def scored(reply, function, **fields):
    config = vf.TaskConfig(rewards={"rollscore": {"fn": function}})
    task = vf.Task(Data(idx=0, prompt="Half?", answer="1/2"), config)
    messages = [
        {"role": "user", "content": "A quarter?"},
        {"role": "assistant", "content": r"\boxed{1/4}"},
        {"role": "user", "content": "Half?"},
        {"role": "assistant", "content": reply},
    ]
    nodes = [{"parent": at - 1 if at else None, "message": one, "sampled": at == 3} for at, one in enumerate(messages)]
    trace = vf.Trace(task={"type": "Task", "data": task.data}, agent={"config": {}}, nodes=nodes, **fields)
    asyncio.run(task.score(trace))
    return trace


def test_verifiers_calls_the_documented_function(tmp_path):
    (tmp_path / "rewards.py").write_text(snippet("verifiers", "python"))
    right, wrong = (scored(reply, f"{tmp_path}/rewards.py:reward") for reply in (r"\boxed{0.5}", r"\boxed{2}"))
    assert (right.reward, wrong.reward) == (1, 0)
    assert right.metrics == {"rollscore/math": 1, "rollscore/accuracy": 1, "rollscore/unscored": 0}


def test_the_server_learns_what_verifiers_knows(relay, monkeypatch):
    monkeypatch.setenv("ROLLSCORE_URL", relay.url)
    scored("1", "rollscore.verifiers:reward", stop_condition="max_turns")
    [sent] = relay.sent()
    assert (len(sent["prompt"]), len(sent["completion"]), sent["reference"], sent["is_truncated"]) == (
        3,
        1,
        "1/2",
        True,
    )


def test_the_harness_says_which_reply_is_its_own(math_server, monkeypatch):
    monkeypatch.setenv("ROLLSCORE_URL", math_server.url)
    assert scored("A sub-agent's notes.", "rollscore.verifiers:reward", root_reply=r"\boxed{0.5}").reward == 1


def test_a_group_term_is_refused(group_server, monkeypatch):
    monkeypatch.setenv("ROLLSCORE_URL", group_server.url)
    with pytest.raises(Exception, match="scores each trace by itself"):
        scored("1", "rollscore.verifiers:reward")


def test_a_saved_episode_gets_the_same_reward(math_server, monkeypatch):
    monkeypatch.setenv("ROLLSCORE_URL", math_server.url)
    traces = [scored(reply, "rollscore.verifiers:reward").to_record() for reply in (r"\boxed{0.5}", r"\boxed{2}")]
    rows = Client(math_server.url).score([{"task": traces[0]["task"], "traces": traces}])
    assert [row.reward for row in rows] == [1, 0]
