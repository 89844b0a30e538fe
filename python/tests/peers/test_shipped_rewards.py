"""Rewards that ship in the trainers give the same values through rollscore as when they are called directly."""

import json
from types import SimpleNamespace

import pytest
from support import need

from rollscore import Client, LocalServer

QUESTION = [{"role": "user", "content": "What is 6 times 7?"}]
TEXTS = [
    "<think>6 times 7</think>\n<answer>42</answer>",
    "<think>so so so so so so</think> It is $\\boxed{42}$.\n#### 42\nAnswer: 42",
    "<think>hmm</think><answer> the 41 </answer> \\boxed{41}\n#### 41\nAnswer: 41",
    "I do not know, I do not know, I do not know.",
    "<think>a</think>Action: multiply\nAction Input: \\boxed{\\frac{84}{2}}",
]
IDS = [list(range(len(text))) for text in TEXTS]
CHATS = [[{"role": "assistant", "content": text}] for text in TEXTS]
CALL = '<think>a</think>\n<tool_call>\n{"name": "multiply", "parameters": {"a": 6, "b": %d}}\n</tool_call>'


def rollouts(**fields):
    return [
        {"prompt": QUESTION, "completion": t, "completion_ids": i, "solution": "42", **fields}
        for t, i in zip(TEXTS, IDS)
    ]


def of_verl(function, _options, reference="42"):
    values = [function(text, reference) for text in TEXTS]
    return rollouts(ground_truth=reference), [value["score"] if isinstance(value, dict) else value for value in values]


def of_prime(function, _options):
    return rollouts(ground_truth="42"), [function(text, "42")[0] for text in TEXTS]


def of_search(function, options):
    return of_verl(function, options, {"target": ["42"]})


def of_trl(function, options):
    reward = function(**options) if options else function
    return rollouts(), reward(completions=CHATS, solution=["42"] * 5, completion_ids=IDS)


def of_swift(kind, options):
    return rollouts(), kind(args=SimpleNamespace(**options))(TEXTS, solution=["42"] * 5, response_token_ids=IDS)


def of_gym(factory, options):
    gym = need("reasoning_gym")
    entries = json.loads(json.dumps(list(gym.create_dataset(options["name"], size=3, seed=1))))
    pairs = [
        (e, t) for e in entries for t in (f"<answer>{e['answer']}</answer>", f"<answer>{e['answer']} 1</answer>", "no")
    ]
    score = factory(**options)
    return [{**e, "completion": t} for e, t in pairs], [score(gym.utils.extract_answer(t), e) for e, t in pairs]


COSINE = {
    f"cosine_{end}_len_value_{kind}": v
    for v, (end, kind) in enumerate([("min", "wrong"), ("max", "wrong"), ("max", "correct"), ("min", "correct")])
}
REWARDS = [
    ("verl.utils.reward_score.gsm8k:compute_score", of_verl, {}),
    ("verl.utils.reward_score.math_reward:compute_score", of_verl, {}),
    ("verl.utils.reward_score.math_dapo:compute_score", of_verl, {}),
    ("verl.utils.reward_score.prime_math:compute_score", of_prime, {}),
    ("verl.utils.reward_score.search_r1_like_qa_em:compute_score", of_search, {}),
    ("trl.rewards:accuracy_reward", of_trl, {}),
    ("trl.rewards:reasoning_accuracy_reward", of_trl, {}),
    ("trl.rewards:think_format_reward", of_trl, {}),
    ("trl.rewards:get_cosine_scaled_reward", of_trl, {"max_len": 100}),
    ("trl.rewards:get_soft_overlong_punishment", of_trl, {"max_completion_len": 70, "soft_punish_cache": 30}),
    ("swift.rewards.orm:MathAccuracy", of_swift, {}),
    ("swift.rewards.orm:Format", of_swift, {}),
    ("swift.rewards.orm:ReActFormat", of_swift, {}),
    ("swift.rewards.orm:CosineReward", of_swift, {**COSINE, "cosine_max_len": 100}),
    ("swift.rewards.orm:RepetitionPenalty", of_swift, {"repetition_n_grams": 2, "repetition_max_penalty": -1}),
    ("swift.rewards.orm:SoftOverlong", of_swift, {"soft_max_length": 70, "soft_cache_length": 30}),
    *[("reasoning_gym:get_score_answer_fn", of_gym, {"name": name}) for name in ("countdown", "word_sorting", "gcd")],
]


@pytest.fixture(scope="module")
def all_rewards():
    for use, *_ in REWARDS:
        need(use.partition(":")[0])
    rubrics = {f"t{at}": {"use": use, "options": options} for at, (use, _, options) in enumerate(REWARDS)}
    # A comment in Search-R1's file mentions an assistant's header.
    rubrics["t4"]["convention"] = "verl"
    with LocalServer(settings={"rubrics": rubrics}, workers=1) as server:
        yield Client(server.url)


@pytest.mark.parametrize("at", range(len(REWARDS)), ids=[use for use, *_ in REWARDS])
def test_same_values(at, all_rewards):
    use, directly, options = REWARDS[at]
    module, name = use.split(":")
    given, expected = directly(getattr(need(module), name), options)
    rows = all_rewards.score([{**rollout, "task": f"t{at}"} for rollout in given])
    assert [row.reward for row in rows] == [float(value) for value in expected], rows[0].scores
    assert len(set(expected)) > 1


def test_verls_gdpo_manager_with_toolrls_reward(tmp_path):
    toolrl, texts = need("verl.utils.reward_score.rlla"), [CALL % 7, CALL % 8, "no"]
    function = {"path": toolrl.__file__, "name": "compute_score"}
    config = {"reward": {"reward_manager": {"name": "gdpo"}, "custom_reward_function": function}}
    (tmp_path / "verl.json").write_text(json.dumps({**config, "trainer": {"experiment_name": "qwen-tools"}}))
    with LocalServer(config=tmp_path / "verl.json", workers=1) as server:
        rows = server.client().score([{"completion": text, "ground_truth": texts[0]} for text in texts])
    expected = [toolrl.compute_score("", text, texts[0], {"experiment_name": "qwen-tools"})["score"] for text in texts]
    assert [row.reward for row in rows] == expected
    assert len(set(expected)) == 3
