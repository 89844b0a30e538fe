"""The trainers that are given a function or a URL call it, from their own code."""

import asyncio
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import need, shell_words, snippet

import rollscore.verl
from rollscore import UnscoredError

torch = need("torch")

COMPLETIONS = [r"\boxed{0.5}", r"\boxed{2}", r"So \boxed{\frac12}", "no idea"]
REWARDS = [1, 0, 1, 0]
WIDTH = 24


class Characters:
    """A tokenizer with one token a character."""

    eos_token = "\x03"

    def __call__(self, text, **_):
        return {"input_ids": torch.tensor([[ord(character) for character in text]])}

    def decode(self, ids, **_):
        return "".join(chr(token) for token in ids if token)

    def batch_decode(self, rows, **_):
        return [self.decode(row) for row in rows]


def columns(references=("1/2",) * 4):
    responses = torch.tensor([[ord(character) for character in text.ljust(WIDTH, "\0")] for text in COMPLETIONS])
    prompts = torch.full((4, 1), ord("?"))
    tensors = {
        "prompts": prompts,
        "responses": responses,
        "attention_mask": (torch.cat([prompts, responses], 1) > 0).long(),
    }
    others = {
        "data_source": np.array(["math"] * 4, dtype=object),
        "reward_model": np.array([{"ground_truth": reference} for reference in references]),
        "extra_info": np.array([{"index": np.int64(at), "weights": torch.ones(2)} for at in range(4)]),
    }
    return tensors, others


def verl_config(overrides):
    verl = need("verl")
    from hydra import compose, initialize_config_dir

    with initialize_config_dir(str(Path(verl.__file__).parent / "trainer" / "config"), version_base=None):
        return compose("ppo_trainer", overrides)


def verl_data(*references):
    return need("verl").DataProto.from_dict(*columns(*references))


def classic_manager(manager, function, *reward_kwargs):
    key = "reward.custom_reward_function"
    overrides = [f"+{key}.reward_kwargs.{setting}" for setting in reward_kwargs]
    config = verl_config([f"{key}.path={rollscore.verl.__file__}", f"{key}.name={function}", *overrides])
    from verl.trainer.ppo.reward import get_custom_reward_fn
    from verl.workers.reward_manager import get_reward_manager_cls

    return get_reward_manager_cls(manager)(Characters(), 0, compute_score=get_custom_reward_fn(config))


@pytest.mark.parametrize("manager", ["naive", "batch", "dapo", "prime"])
def test_verl_managers(manager, math_server):
    function = "compute_score_batch" if manager == "batch" else "compute_score"
    score = classic_manager(manager, function, f"url={math_server.url}")
    if manager == "dapo":
        score.overlong_buffer_cfg = SimpleNamespace(enable=False)
    result = score(verl_data(), return_dict=True)
    assert result["reward_tensor"].sum(1).tolist() == REWARDS
    if manager != "prime":
        assert result["reward_extra_info"]["acc"] == REWARDS


def test_verl_with_a_local_server_and_an_unscored_rollout():
    local = ["reward=math", "options.require=boxed", "workers=1", "metrics=[math]"]
    references = ["1/2", None, "1/2", "1/2"]
    with pytest.raises(UnscoredError, match="bad_reference"):
        classic_manager("naive", "compute_score", *local)(verl_data(references))
    result = classic_manager("naive", "compute_score", *local, "fallback=-1")(verl_data(references), return_dict=True)
    assert result["reward_tensor"].sum(1).tolist() == [1, -1, 1, 0]
    assert {len(values) for values in result["reward_extra_info"].values()} == {4}


@pytest.mark.parametrize("manager", ["naive", "dapo"])
@pytest.mark.parametrize("more", [[], ["reward.custom_reward_function.name=compute_score"]], ids=["async", "sync"])
def test_verl_reward_loop_with_the_documented_settings(manager, more, math_server):
    config = verl_config([*shell_words("verl", math_server.url, 1), f"reward.reward_manager.name={manager}", *more])
    from verl.trainer.ppo.reward import load_reward_manager

    async def main():
        loop_manager, data = load_reward_manager(config, Characters()), verl_data()
        return await asyncio.gather(*(loop_manager.run_single(data[at : at + 1]) for at in range(4)))

    assert [result["reward_score"] for result in asyncio.run(main())] == REWARDS


def test_siirl(math_server, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)  # Importing it writes a log.
    # Its managers take one constant from a module that needs video decoders.
    monkeypatch.setitem(sys.modules, "siirl.models.transformers.internvl", SimpleNamespace(IMG_CONTEXT_TOKEN="<IMG>"))
    siirl = need("siirl.execution.scheduler.reward")
    from siirl.params import SiiRLArguments
    from tensordict import NonTensorData, TensorDict

    config = SiiRLArguments()
    config.custom_reward_function.path = rollscore.verl.__file__
    config.custom_reward_function.reward_kwargs = {"url": math_server.url}
    tensors, others = columns()
    data = TensorDict({**tensors, **{key: NonTensorData(value, batch_size=[4]) for key, value in others.items()}}, [4])
    result = siirl.create_reward_manager(config, Characters(), 0)(data, return_dict=True)
    assert result["reward_tensor"].sum(1).tolist() == REWARDS


@pytest.mark.parametrize("max_length", [100, WIDTH + 20], ids=["whole prompt", "cut prompt"])
def test_openrlhf(math_server, max_length):
    agent = need("openrlhf.utils.agent")
    executor = agent.SingleTurnAgentExecutor(shell_words("OpenRLHF", math_server.url)[-1])
    sampling = SimpleNamespace(max_tokens=WIDTH, logprobs=None)

    def reward_of(completion):
        async def generate(*_, **__):
            token_ids = [ord(character) for character in completion + "<|im_end|>"]
            return SimpleNamespace(outputs=[SimpleNamespace(token_ids=token_ids, finish_reason="stop")])

        prompt, engine = r"Write half, as in \boxed{1/2}", SimpleNamespace(generate=generate)
        output = asyncio.run(executor.execute(prompt, "1/2", sampling, max_length, Characters(), engine))
        assert output["extra_logs"] == {"math": output["reward"], "accuracy": output["reward"], "unscored": [0]}
        return np.ravel(output["reward"]).item()

    assert [reward_of(completion) for completion in COMPLETIONS] == REWARDS


def test_retrain(math_server, monkeypatch, tmp_path):
    rewards = need("retrain.rewards")
    from retrain.config import load_config

    monkeypatch.setenv("ROLLSCORE_URL", math_server.url)
    (tmp_path / "retrain.toml").write_text(snippet("retrain", "toml"))
    reward = rewards.create_reward(load_config(str(tmp_path / "retrain.toml")))
    assert [reward.score(completion, "1/2") for completion in COMPLETIONS] == REWARDS
