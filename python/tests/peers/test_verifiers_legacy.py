"""verifiers before 0.4, which needs an environment of its own."""

import asyncio
import runpy

import pytest
from support import need, snippet

from rollscore import LocalServer, StartupError, UnscoredError
from rollscore.verifiers import Reward

vf = need("verifiers")
QUESTION = [{"role": "user", "content": "2 + 2?"}]
TEXTS = ["<think>a</think>\n<answer>4</answer>", "<answer>5</answer>", "no", "<think>b c</think><answer>4</answer> so"]
RUBRIC = """
import verifiers as vf
parser = vf.XMLParser(["think", "answer"])
def right(completion, answer, parser): return float(parser.parse_answer(completion) == answer)
def short(completions) -> list[float]:
    return [min(len(c[-1]["content"]) for c in completions) / len(c[-1]["content"]) for c in completions]
form = parser.get_format_reward_func()
rubric = vf.Rubric(funcs=[right, form, short], weights=[1, 0.2, 0.1], parser=parser)
maths = vf.MathRubric()
"""


def states(texts, answer="4"):
    prompt = [vf.UserMessage(content="2 + 2?")]
    known = {"input": {"prompt": prompt, "answer": answer, "example_id": 0}, "timing": {}, "trajectory": []}
    return [vf.State(known, completion=[vf.AssistantMessage(content=text)]) for text in texts]


def test_verifiers_calls_the_documented_rubric():
    names = {}
    exec(snippet("verifiers", "python", index=1), names)
    [state] = states([r"\boxed{4}"])
    asyncio.run(names["rubric"].score_rollout(state))
    assert state["reward"] == state["metrics"]["rollscore/math"] == state["metrics"]["rollscore/accuracy"] == 1


def test_a_group_term_beside_another_rubric(group_server):
    rubric = vf.RubricGroup([Reward(url=group_server.url).rubric(), vf.Rubric(funcs=[lambda completion: 0.5])])
    group = states(["1", "2"])
    asyncio.run(rubric.score_group(group))
    assert rubric.has_group_rewards
    assert [(state["reward"], state["metrics"]["rollscore/size"]) for state in group] == [(201.5, 2), (202.5, 2)]


def test_an_unscored_rollout_is_not_counted_as_0(server):
    with pytest.raises(UnscoredError):
        asyncio.run(Reward(url=server.url).rubric().score_group(states(["1", "fail"])))


@pytest.mark.parametrize("name", ["rubric", "right", "form", "short", "maths"])
def test_its_rewards_give_the_same_values_through_rollscore(name, tmp_path):
    (tmp_path / "mine.py").write_text(RUBRIC)
    defined = runpy.run_path(str(tmp_path / "mine.py"))
    texts = [*TEXTS, r"\boxed{\frac82}"]
    group, reward = states(texts), defined[name]
    asyncio.run(
        (reward if isinstance(reward, vf.Rubric) else vf.Rubric([reward], parser=defined["parser"])).score_group(group)
    )
    with LocalServer(f"{tmp_path}/mine.py:{name}", workers=1) as server:
        rows = server.client().score([{"prompt": QUESTION, "completion": text, "answer": "4"} for text in texts])
    assert [row.reward for row in rows] == [state["reward"] for state in group]
    assert len({row.reward for row in rows}) > 1


def test_a_parser_that_another_file_chooses_is_not_guessed(tmp_path):
    (tmp_path / "mine.py").write_text("def right(completion, answer, parser): return 1.0\n")
    (tmp_path / "env.py").write_text("from mine import right\nvf.Rubric([right], parser=vf.XMLParser(['answer']))\n")
    with pytest.raises(StartupError, match="Name its Rubric"):
        LocalServer(f"{tmp_path}/mine.py:right", workers=1)
