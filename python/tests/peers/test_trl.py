import runpy

import pytest
from support import CHECKOUT, need

import rollscore.trl

need("trl")
EXAMPLE = str(CHECKOUT / "examples" / "trl_grpo.py")
TEMPLATE = "{{ messages[0].content }}{% if add_generation_prompt %} <think>{% endif %}"


def test_the_example_trains_and_logs_both_terms(capsys):
    runpy.run_path(EXAMPLE, run_name="__main__")
    assert "rollscore/novelty" in capsys.readouterr().out


@pytest.mark.parametrize("adapter", [rollscore.trl.Reward, rollscore.trl.AsyncReward])
def test_the_server_learns_what_the_trainer_knows(adapter, relay, tmp_path):
    example = runpy.run_path(EXAMPLE)
    example["set_seed"](0)
    tokenizer = example["tiny_tokenizer"]()
    tokenizer.chat_template = TEMPLATE
    sizes = {"num_generations": 16, "per_device_train_batch_size": 32, "max_completion_length": 4, "max_steps": 2}
    trainer = example["GRPOTrainer"](
        model=example["tiny_model"](tokenizer),
        processing_class=tokenizer,
        reward_funcs=adapter(url=relay.url),
        train_dataset=example["Dataset"].from_list([{"prompt": [{"role": "user", "content": "after 1"}]}] * 2),
        args=example["GRPOConfig"](str(tmp_path), use_cpu=True, bf16=False, logging_steps=1, report_to="none", **sizes),
    )
    trainer.train()
    rollouts = relay.sent()
    assert {(one["templated_prompt"], one["step"]) for one in rollouts} == {("after 1 <think>", 1)}
    assert [one["group"] for one in rollouts] == ["2-0"] * 16 + ["2-1"] * 16
    logged = trainer.state.log_history[1]
    assert 0 < sum(one["finish_reason"] == "length" for one in rollouts) / 32 == logged["completions/clipped_ratio"] < 1
    assert sum(one["completion_tokens"] for one in rollouts) / 32 == logged["completions/mean_length"]
    assert logged["rollscore/obey"] == pytest.approx(logged["reward"])
