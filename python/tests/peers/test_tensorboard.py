"""TensorBoard's own reader takes what --tensorboard writes."""

import time

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import rollscore


def scalars(folder):
    events = EventAccumulator(str(folder), size_guidance={"scalars": 0}).Reload()
    return {tag: [(point.step, point.value) for point in events.Scalars(tag)] for tag in events.Tags()["scalars"]}


def rollouts(step, task, answers, reference="1"):
    return [
        {"group": task, "task": task, "step": step, "completion": f"#### {a}", "reference": reference} for a in answers
    ]


def test_figures_are_by_step_and_task_and_a_late_rollout_corrects_its_step(tmp_path):
    config = {
        "rubrics": {"default": {"right": {"use": "gsm8k", "weight": 2}}},
        "metrics": {"tensorboard": str(tmp_path)},
    }
    with rollscore.LocalServer(settings=config) as server, server.client() as client:
        client.score(rollouts(1, "easy", "11") + rollouts(1, "hard", "12") + rollouts(2, "easy", "1", reference=""))
        deadline = time.monotonic() + 60
        while len(scalars(tmp_path).get("unscored", [])) < 2 and time.monotonic() < deadline:
            time.sleep(0.2)
        assert scalars(tmp_path)["flat"] == [(1, 0.5)]
        client.score(rollouts(1, "easy", "2"))

    found = scalars(tmp_path)
    assert found["reward"] == [(1, pytest.approx(1.2))]
    assert found["accuracy"] == found["terms/right"] == [(1, pytest.approx(0.6))]
    assert found["accuracy/hard"] == [(1, 0.5)]
    assert found["flat"] == [(1, 0)]
    assert found["unscored"] == [(1, 0), (2, 1)]
