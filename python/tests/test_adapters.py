import asyncio
import math
import pickle
import pkgutil
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import OBEY

import rollscore
from rollscore import ConfigError, UnreachableError, UnscoredError, loongsage, retrain, slime, swift, trl, verl


def test_the_adapters_are_the_only_public_modules():
    public = {name for _, name, _ in pkgutil.iter_modules(rollscore.__path__) if not name.startswith("_")}
    assert public == {"loongsage", "retrain", "slime", "swift", "trl", "verifiers", "verl"}


def said(text):
    return [{"role": "user", "content": "?"}, {"role": "assistant", "content": text}]


def sent(relay):
    return relay.sent()[0]


def verl_single(text, **settings):
    return verl.compute_score(data_source="t", solution_str=text, ground_truth="1", extra_info=None, **settings)


def verl_async(text, **settings):
    return asyncio.run(verl.compute_score_async("t", text, "1", {}, **settings))


def verl_batch(text, **settings):
    return verl.compute_score_batch(np.array(["t"]), [text], ["1"], np.array([{}]), **settings)[0]


@pytest.mark.parametrize("call", [verl_single, verl_async, verl_batch])
def test_verl_rows_have_the_same_keys_and_no_invented_zero(call, server):
    settings = {"url": server.url, "metrics": ["obey", "obey.length"]}
    scored = call("0.5", **settings)
    assert scored == {"score": 0.5, "acc": 0, "pred": "", "unscored": 0, "obey": 0.5, "obey.length": 3}
    for text, cause in [("fail", "told to fail"), ("skip", "no term")]:
        with pytest.raises(UnscoredError, match=cause) as raised:
            call(text, **settings)
        assert pickle.loads(pickle.dumps(raised.value)).row.reward is None
        unscored = call(text, fallback=-1, **settings)
        assert list(unscored) == list(scored)
        assert (unscored["score"], unscored["unscored"]) == (-1, 1)
        assert math.isnan(unscored["obey"])


@pytest.mark.parametrize(
    ("metric", "message"), [("obye", "the terms are obey"), ("obey.lenght", "gives length"), ("obeyed", "the terms")]
)
def test_a_mistyped_metric_is_an_error(metric, message, server):
    with pytest.raises(ConfigError, match=message):
        verl_single("1", url=server.url, metrics=[metric])
    with pytest.raises(ConfigError, match=message):
        trl.Reward(url=server.url, metrics=[metric])(["?"], ["skip"])


def test_verl_can_load_it_by_path_pickle_it_and_read_it_as_prime_does(math_server, monkeypatch):
    monkeypatch.setenv("ROLLSCORE_URL", math_server.url)
    compute_score = pickle.loads(pickle.dumps(runpy.run_path(verl.__file__)["compute_score"]))
    result = pickle.loads(pickle.dumps(compute_score("t", r"\boxed{0.5}", "1/2", None)))
    assert (result[0], result["score"], result["pred"]) == (1, 1, "0.5")


def test_verl_arguments(relay):
    info = {"index": np.int64(3), "image": object()}
    verl.compute_score("t", "1", np.array([1, 2]), info, url=relay.url, reward_model_tokenizer=object())
    assert sent(relay) == {"id": "0", "task": "t", "completion": "1", "reference": [1, 2], "metadata": {"index": 3}}
    assert verl.compute_reward("t", "0.5", "1", url=relay.url) == 0.5
    with pytest.raises(ValueError, match="differ in length"):
        verl.compute_score_batch(["t"], ["1", "2"], ["1", "2"], url=relay.url)
    with pytest.warns(UserWarning, match="fallbak"):
        verl_single("1", url=relay.url, fallbak=0)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "ROLLSCORE_URL"),
        ({"url": "http://127.0.0.1:1", "reward": "math"}, "reward would be ignored"),
        ({"options": {"a": 1}}, "needs reward or config"),
        ({"reward": "math", "workers": "2"}, "workers must be int"),
        ({"reward": "math", "fallback": math.nan}, "finite"),
        ({"rewrd": "math"}, "unknown setting 'rewrd'"),
    ],
)
def test_bad_settings_are_errors(settings, message):
    with pytest.raises(ConfigError, match=message):
        retrain.Reward(**settings)


def test_equal_settings_share_one_local_server(capsys):
    settings = {"reward": OBEY, "options": {"shared": True}, "workers": 1}
    assert verl_single("2", **settings)["score"] == verl_async("2", **settings)["score"] == 2
    reward = pickle.loads(pickle.dumps(trl.Reward(run="other", **settings)))
    assert (reward.__name__, reward(["?"], ["2"])) == (Path(OBEY).name, [2])
    assert capsys.readouterr().err.count("listening on") == 1


def test_trl_gets_none_for_the_unscored(server, caplog, monkeypatch):
    monkeypatch.setattr("rollscore._log._AT_FIRST", math.inf)
    batch = {"prompts": ["?"] * 4, "completions": ["1", "fail", "skip", said("2")[1:]]}
    assert trl.Reward(url=server.url)(**batch) == [1, None, None, 2]
    assert asyncio.run(trl.AsyncReward(url=server.url)(**batch)) == [1, None, None, 2]
    assert "told to fail" in caplog.text


def test_trl_columns(relay):
    question, answer = said("1")
    pictured = {"role": "user", "content": [{"type": "image", "image": object()}]}
    columns = {"solution": ["7"], "gold": [8], "level": np.array([2]), "image": [object()], "environments": [{}]}
    batch = {"prompts": [[question, pictured]], "completions": [[answer]], "completion_ids": [[5, 6, 7]], **columns}
    trl.Reward(url=relay.url, task="t")(**batch, trainer_state=object(), log_metric=print)
    assert sent(relay) == {
        "id": "0",
        "prompt": [question, {"role": "user", "content": [{"type": "image"}]}],
        "completion": [answer],
        "completion_tokens": 3,
        "reference": "7",
        "task": "t",
        "solution": "7",
        "gold": 8,
        "level": 2,
    }
    trl.Reward(url=relay.url, reference="gold")(**batch)
    assert sent(relay)["reference"] == 8
    trl.Reward(url=relay.url)(**batch, answer=["9"])
    assert "reference" not in sent(relay)
    with pytest.raises(ConfigError, match="no column 'glod'"):
        trl.Reward(url=relay.url, reference="glod")(**batch)


def test_trl_logs_each_term_accuracy_and_the_unscored_share(group_server):
    logged = {}
    reward = trl.Reward(url=group_server.url, task="plain", name="mine", metrics=["obey.length"])
    reward(["?"] * 4, ["1", "0.25", "0.25", "fail"], log_metric=logged.__setitem__)
    assert logged == {"mine/obey": 0.5, "mine/obey.length": 3, "mine/accuracy": 1 / 3, "mine/unscored": 0.25}


class Words:
    """A tokenizer whose turns end with a token that is not its own end, as Gemma's do."""

    words = ("<eos>", "<end_of_turn>", "</think>", "#### 1")
    eos_token_id = 0
    added_tokens_decoder = dict.fromkeys((0, 1), SimpleNamespace(special=True))

    def decode(self, ids, skip_special_tokens):
        return "".join(self.words[token] for token in ids if token > 1 or not skip_special_tokens)

    def apply_chat_template(self, messages, **_):
        return "<think>\n"


def test_trl_tells_an_answer_from_a_draft_by_its_tokens():
    reward = trl.Reward(reward="gsm8k", workers=1, tokenizer=Words())
    question, answer = said("#### 1")
    assert reward(["?"], ["#### 1"], [[3, 1]], answer=[1]) == [1]
    # TRL's parser leaves no sign of reasoning that was empty.
    assert reward([[question]] * 2, [[answer]] * 2, [[2, 3, 1], [3]], answer=[1, 1]) == [1, 0]


def test_verl_gets_0_for_a_term_that_does_not_apply(group_server):
    assert verl.compute_score("plain", "2", "1", url=group_server.url)["size"] == 0


def sample(response, status="completed", **fields):
    known = {"prompt": "?", "label": "1", "metadata": {}, "response_length": 2, "index": 0, "group_index": 0}
    return SimpleNamespace(**{**known, **fields}, response=response, status=SimpleNamespace(value=status))


def test_slime(relay):
    args = SimpleNamespace(rollscore={"url": relay.url})
    assert asyncio.run(slime.reward(args, sample("2<|im_end|>", "truncated", metadata={"data_source": "t"}))) == 2
    expected = {"task": "t", "finish_reason": "length", "completion_tokens": 2, "reference": "1", "group": 0}
    assert {key: sent(relay)[key] for key in expected} == expected
    assert asyncio.run(slime.reward(args, sample("2", metadata={"task": {"goal": "?"}}))) == 2
    args.group_rm = True
    assert asyncio.run(slime.reward(args, [[sample("1"), sample("2")], [sample("3")]])) == [[1, 2], [3]]
    args.reward_key = "total"
    assert asyncio.run(slime.reward(args, [sample("2")])) == [{"total": 2, "obey": 2, "acc": 1, "unscored": 0}]
    with pytest.raises(UnscoredError):
        asyncio.run(slime.reward(args, [sample("", "aborted")]))


def test_swift_tells_the_prompt_from_the_models_turns(relay):
    example, one, two = said("9"), said("1"), said("2")
    reward = swift.Reward(SimpleNamespace(num_generations=1), url=relay.url)
    columns = {"solution": ["7"], "finish_reason": ["length"], "trainer_state": SimpleNamespace(global_step=4)}
    assert reward(["1"], messages=[example + one], response_token_ids=[[[5, 6]]], **columns) == [1]
    expected = {"prompt": example + one[:1], "completion": "1", "completion_tokens": 2, "step": 4, "reference": "7"}
    assert {key: sent(relay)[key] for key in expected} == expected
    assert reward(["2"], messages=[one + two], response_token_ids=[[[5], [6, 7]]], **columns) == [2]
    assert (sent(relay)["completion"], sent(relay)["completion_tokens"]) == (one[1:] + two, 3)


def test_retrain(server, monkeypatch):
    monkeypatch.setenv("ROLLSCORE_URL", server.url)
    assert retrain.score("0.25", "1") == 0.25
    with pytest.raises(UnscoredError):
        retrain.score("fail", "1")
    assert retrain.Reward(fallback=0)("fail", "1") == 0


def test_loongsage(relay):
    reward = loongsage.RollscoreReward({"name": "rollscore", "group_rm": False, "url": relay.url})
    trajectory = {"prompt_id": "p", "loss_masks": [1, 0, 1], "metadata": {"a": 1}, "tokens": [1, 2, 3, 4]}
    scored = reward(said("2"), {"answer": "1"}, trajectory=trajectory, max_tokens=9)
    assert (scored.final_reward, scored.is_valid, scored.is_correct) == (2, True, True)
    expected = {"group": "p", "completion_tokens": 3, "max_tokens": 9, "metadata": {"a": 1}}
    assert {key: sent(relay)[key] for key in expected} == expected
    failed, scored = asyncio.run(reward.group_rm([said("fail"), said("3")], "1", [{}, {}]))
    assert (failed.is_valid, scored.final_reward) == (False, 3)
    assert "told to fail" in failed.extra_info["rollscore_unscored"]


@pytest.mark.parametrize(
    "call",
    [
        lambda url: verl_single("1", url=url, fallback=0),
        lambda url: verl_async("1", url=url, fallback=0),
        lambda url: verl_batch("1", url=url, fallback=0),
        lambda url: trl.Reward(url=url)(["?"], ["1"]),
        lambda url: asyncio.run(trl.AsyncReward(url=url)(["?"], ["1"])),
        lambda url: asyncio.run(slime.Reward(url=url, fallback=0)(None, SimpleNamespace(response="1"))),
        lambda url: swift.Reward(url=url)(["1"]),
        lambda url: retrain.Reward(url=url, fallback=0)("1", "1"),
        lambda url: loongsage.RollscoreReward({"url": url, "fallback": 0})(said("1"), "1"),
    ],
)
def test_every_adapter_raises_when_the_server_is_unreachable(call, dead_url):
    with pytest.raises(UnreachableError):
        call(dead_url)
