"""
Trains a tiny, randomly initialised model with TRL's GRPOTrainer on the CPU, rewarded by rollscore.

    pip install . torch trl && python examples/trl_grpo.py

The task is to name the digit after the one in the prompt. The rubric, in trl_rubric.yaml, has two terms, one of which
compares the members of a group. The script fails unless accuracy rises, both terms reach TRL's log, and rollscore's
advantages equal TRL's own at every step.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import torch
from datasets import Dataset
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast, PrinterCallback, set_seed
from trl import GRPOConfig, GRPOTrainer

import rollscore
from rollscore.trl import Reward

DIGITS = range(6)
GROUP_SIZE = 8
STEPS = 100
REPORT_EVERY = 10
# TRL computes in single precision.
TOLERANCE = 1e-5


class CheckedTrainer(GRPOTrainer):
    """Also asks rollscore for each batch's advantages. Training uses only the rewards."""

    client: rollscore.Client
    advantages: list[tuple[float, float]]

    def _generate_and_score_completions(self, inputs: list[dict[str, str]]) -> dict[str, torch.Tensor]:
        batch = super()._generate_and_score_completions(inputs)
        completions = self.processing_class.batch_decode(batch["completion_ids"], skip_special_tokens=True)
        rollouts = [{**example, "completion": text} for example, text in zip(inputs, completions)]
        rows = self.client.score(rollouts, advantages=True)
        self.advantages += zip((row.advantage for row in rows), batch["advantages"].tolist())
        return batch


def tiny_tokenizer() -> PreTrainedTokenizerFast:
    words = ["<pad>", "<eos>", "after", *map(str, DIGITS)]
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, unk_token="<pad>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>", eos_token="<eos>")


def tiny_model(tokenizer: PreTrainedTokenizerFast) -> LlamaForCausalLM:
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    tokens = {"bos_token_id": None, "pad_token_id": tokenizer.pad_token_id, "eos_token_id": tokenizer.eos_token_id}
    return LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), **shape, **tokens))


def train(server: rollscore.LocalServer, output_dir: str) -> CheckedTrainer:
    tokenizer = tiny_tokenizer()
    examples = [{"prompt": f"after {digit}", "answer": str((digit + 1) % len(DIGITS))} for digit in DIGITS]
    trainer = CheckedTrainer(
        model=tiny_model(tokenizer),
        processing_class=tokenizer,
        reward_funcs=Reward(url=server.url),
        train_dataset=Dataset.from_list(examples),
        args=GRPOConfig(
            output_dir=output_dir,
            max_steps=STEPS,
            learning_rate=5e-3,
            num_generations=GROUP_SIZE,
            per_device_train_batch_size=GROUP_SIZE * len(examples),
            max_completion_length=1,
            use_cpu=True,
            bf16=False,
            logging_steps=REPORT_EVERY,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        ),
    )
    trainer.remove_callback(PrinterCallback)
    trainer.client, trainer.advantages = server.client(), []
    trainer.train()
    return trainer


def main() -> None:
    torch.set_num_threads(1)
    set_seed(0)
    server = rollscore.LocalServer(config=Path(__file__).with_name("trl_rubric.yaml"), group_size=GROUP_SIZE, workers=1)
    with server, tempfile.TemporaryDirectory() as output_dir:
        trainer = train(server, output_dir)

    log = [entry for entry in trainer.state.log_history if "reward" in entry]
    for name in ("reward", "rollscore/right", "rollscore/novelty", "rollscore/accuracy", "rollscore/unscored"):
        print(f"{name:20}", " ".join(f"{entry[name]:.2f}" for entry in log))
    difference = max(abs(ours - theirs) for ours, theirs in trainer.advantages)
    nonzero = sum(theirs != 0 for _, theirs in trainer.advantages)
    print(f"{len(trainer.advantages)} advantages ({nonzero} not 0) differ from TRL's by at most {difference:.1e}")
    if log[-1]["rollscore/accuracy"] < log[0]["rollscore/accuracy"] + 0.3:
        sys.exit("accuracy did not rise")
    if difference > TOLERANCE:
        sys.exit("the advantages differ")


if __name__ == "__main__":
    main()
