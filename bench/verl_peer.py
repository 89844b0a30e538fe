"""
Times verl's GSM8K scorer and GRPO functions in this process, and prints the figures as JSON.

verl_peer.py steps FILE STEP_SIZE: the CPU time of each function over a file, with its results.
verl_peer.py calls FILE STEP_SIZE URL: the wall time of single calls, beside the same calls to a rollscore server.
"""

import gc
import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

before_imports = time.perf_counter()
import numpy as np  # noqa: E402
import torch  # noqa: E402
from verl.trainer.ppo import core_algos  # noqa: E402
from verl.utils.reward_score import gsm8k  # noqa: E402

IMPORT_SECONDS = time.perf_counter() - before_imports
ESTIMATORS = {
    "grpo": core_algos.compute_grpo_outcome_advantage,
    "grpo_vectorized": core_algos.compute_grpo_vectorized_outcome_advantage,
}
SINGLE_CALLS = 4000
STEP_CALLS = 20

Rollouts = list[dict[str, str]]


def score(rollouts: Rollouts) -> list[float]:
    return [gsm8k.compute_score(rollout["response"], rollout["ground_truth"]) for rollout in rollouts]


def estimator_inputs(rollouts: Rollouts, rewards: list[float]) -> tuple[torch.Tensor, torch.Tensor, np.ndarray]:
    """Never timed, and one token wide: a trainer needs its token-length tensors whoever scores."""
    column = torch.tensor(rewards, dtype=torch.float32).unsqueeze(-1)
    return column, torch.ones_like(column), np.array([rollout["prompt_id"] for rollout in rollouts], dtype=object)


def steps(rollouts: Rollouts, size: int) -> dict[str, object]:
    cpu = dict.fromkeys(["scorer", *ESTIMATORS], 0.0)
    rewards: list[float] = []
    advantages: dict[str, list[float]] = {name: [] for name in ESTIMATORS}
    for at in range(0, len(rollouts), size):
        step = rollouts[at : at + size]
        started = time.process_time()
        scores = score(step)
        cpu["scorer"] += time.process_time() - started
        rewards += scores
        inputs = estimator_inputs(step, scores)
        for name, estimate in ESTIMATORS.items():
            started = time.process_time()
            estimated, _ = estimate(*inputs)
            cpu[name] += time.process_time() - started
            advantages[name] += estimated.flatten().tolist()
    return {"cpu": cpu, "rewards": rewards, "advantages": advantages}


def median_ms(work: list[Callable[[], object]]) -> float:
    """The first half of the calls only warms up."""
    milliseconds: list[float] = []
    for call in work:
        started = time.perf_counter()
        call()
        milliseconds.append(1000 * (time.perf_counter() - started))
    return statistics.median(milliseconds[len(work) // 2 :])


def calls(rollouts: Rollouts, size: int, url: str) -> dict[str, object]:
    sys.path.insert(0, str(Path(__file__).parents[1] / "python/src"))
    from rollscore import Client

    step = rollouts[:size]
    rewards = score(step)
    inputs = estimator_inputs(step, rewards)
    singles = [[step[index % size]] for index in range(SINGLE_CALLS)]
    scorer = median_ms([partial(score, step)] * STEP_CALLS)
    one = {"scorer": median_ms([partial(score, single) for single in singles])}
    whole = {name: scorer + median_ms([partial(run, *inputs)] * STEP_CALLS) for name, run in ESTIMATORS.items()}
    with Client(url) as client:
        one["rollscore"] = median_ms([partial(client.score, single) for single in singles])
        whole["rollscore"] = median_ms([partial(client.score, step, advantages=True)] * STEP_CALLS)
        rows = [client.score_one(step[0]), *client.score(step, advantages=True)]
    if [row.reward for row in rows] != [rewards[0], *rewards]:
        raise SystemExit("the server's rewards are not verl's")
    return {"one": one, "step": whole}


def main(mode: str, path: str, size: str, url: str = "") -> None:
    torch.set_num_threads(1)
    with open(path, encoding="utf-8") as lines:
        rollouts = [json.loads(line) for line in lines]
    # A trainer holds one step, so the collector must not walk the whole file on verl's time.
    gc.freeze()
    figures = steps(rollouts, int(size)) if mode == "steps" else calls(rollouts, int(size), url)
    print(json.dumps({"version": version("verl"), "imports": IMPORT_SECONDS, **figures}))


if __name__ == "__main__":
    main(*sys.argv[1:])
