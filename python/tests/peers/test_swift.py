from types import SimpleNamespace

from support import need, snippet


def test_ms_swift_calls_the_documented_plugin():
    algorithm, rewards = need("swift.rl_core.grpo_algorithm"), need("swift.rewards")
    exec(snippet("ms-swift", "python"), {})
    reward = rewards.orms["rollscore"](args=SimpleNamespace(num_generations=3))
    rows = [
        {"messages": [{"role": "user", "content": "Half?"}, {"role": "assistant", "content": text}], "solution": "1/2"}
        for text in (r"\boxed{0.5}", r"\boxed{2}", r"<think>Perhaps \boxed{0.5}, but")
    ]
    samples = [algorithm.GRPOSample.from_row({**row, "response_token_ids": [[1, 2]]}) for row in rows]
    assert algorithm.compute_rewards_per_func(samples, [reward], None, "cpu").ravel().tolist() == [1, 0, 0]
    assert type(reward).__name__ == "rollscore"
