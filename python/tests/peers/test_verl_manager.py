import asyncio
import runpy

import numpy as np
import pytest
from support import CHECKOUT, need, shell_words
from test_functions import COMPLETIONS, REWARDS, Characters, verl_config, verl_data

from rollscore import ConfigError

torch = need("torch")
PAIRS = ["actor_rollout_ref.rollout.n=2", "actor_rollout_ref.rollout.val_kwargs.n=2"]


def settings(url):
    return [word for word in shell_words("verl", url) if "reward_kwargs" not in word] + [
        f"+reward.reward_kwargs.url={url}"
    ]


def results(words, data, tokenizer=None):
    config = verl_config(words)
    manager = need("verl.trainer.ppo.reward").load_reward_manager(config, tokenizer or Characters())

    async def main():
        return await asyncio.gather(*(manager.run_single(data[at : at + 1]) for at in range(len(data))))

    return asyncio.run(main())


def test_the_documented_settings():
    scored = results(shell_words("verl", ""), verl_data())
    assert [result["reward_score"] for result in scored] == REWARDS
    assert scored[0]["reward_extra_info"] == {"math": 1, "score": 1, "acc": 1, "pred": "0.5", "unscored": 0}


def test_a_draft_in_reasoning_that_the_prompt_opened_is_no_answer(math_server):
    data = verl_data()
    data.batch["prompts"] = torch.tensor([[*map(ord, "<think>\n")]] * 4)
    data.batch["attention_mask"] = (torch.cat([data.batch["prompts"], data.batch["responses"]], 1) > 0).long()
    data.non_tensor_batch["raw_prompt"] = np.array([[{"role": "user", "content": "Half?"}]] * 4)
    assert [result["reward_score"] for result in results(settings(math_server.url), data)] == [0] * 4


def test_the_server_learns_what_the_trainer_knows(relay):
    data = verl_data()[2:3]
    data.non_tensor_batch.update(uid=np.array(["u"]), global_steps=np.array([7]))
    results([*settings(relay.url), f"data.max_response_length={len(COMPLETIONS[2])}"], data)
    [sent] = relay.sent()
    expected = {"group": "u", "step": 7, "prompt": "?", "finish_reason": "length", "completion_tokens": 18}
    assert {key: sent[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (PAIRS[:1], "val_kwargs.n=2"),
        ([*PAIRS, "data.train_batch_size=8500"], "reward.num_workers=10"),
        (["+reward.reward_kwargs.max_resp_len=9"], "unknown setting 'max_resp_len'"),
        (["reward.custom_reward_function.path=pkg://rollscore.verl"], "reward=FILE.py:NAME"),
    ],
)
def test_settings_that_cannot_work_are_refused(more, message, group_server):
    with pytest.raises(ConfigError, match=message):
        results([*settings(group_server.url), *more], verl_data())


def test_a_group_meets_although_verls_workers_each_get_a_part(group_server, tmp_path, monkeypatch):
    ray, loop = need("ray"), need("verl.experimental.reward_loop.reward_loop")
    tokenizer = runpy.run_path(str(CHECKOUT / "examples" / "trl_grpo.py"))["tiny_tokenizer"]()
    tokenizer.save_pretrained(tmp_path)
    model = [f"actor_rollout_ref.model.path={tmp_path}", "reward.num_workers=2"]
    ids = torch.tensor([tokenizer.convert_tokens_to_ids(["after", digit, "<eos>"]) for digit in "1234"])
    data = need("verl").DataProto.from_dict(
        {"prompts": ids[:, :1], "responses": ids[:, 1:], "attention_mask": torch.ones_like(ids)},
        {"uid": list("abab"), "data_source": list("tttt"), "reward_model": [{"ground_truth": "1"}] * 4},
    )
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    # This keeps Ray on loopback, on any system.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    ray.init(address="local", num_cpus=2, include_dashboard=False, object_store_memory=2**27)
    try:
        scored = loop.RewardLoopManager(verl_config([*settings(group_server.url), *PAIRS, *model])).compute_rm_score(
            data
        )
    finally:
        ray.shutdown()
    assert scored.batch["rm_scores"].sum(1).tolist() == [201, 202, 203, 204]
    assert scored.non_tensor_batch["size"].tolist() == [2] * 4
