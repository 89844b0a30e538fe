"""A term of group scope, through the client and each adapter."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from support import SIZE, numbers
from test_adapters import said, sample

from rollscore import AsyncClient, ConfigError, UnscoredError, loongsage, retrain, slime, swift, trl, verl


def test_more_parts_can_wait_than_the_client_has_connections(group_server):
    async def main():
        client, calls = AsyncClient(group_server.url, connections=2), []
        rollouts = [{**rollout, "group_size": 2} for rollout in numbers(40)]
        for rollout in rollouts[::2] + rollouts[1::2]:
            calls.append(asyncio.ensure_future(client.score_one(rollout)))
            await asyncio.sleep(0.002)
        return await asyncio.gather(*calls)

    assert [row.scores["size"].answer for row in asyncio.run(main())] == [f"{n},{n + 1}" for n in range(0, 40, 2)] * 2


class TrlTrainer:
    def __init__(self, rank=0, processes=1):
        self.args = SimpleNamespace(process_index=rank, world_size=processes)
        self.num_generations = 4

    def log_metric(self, name, value):
        pass


def test_trl_keeps_two_samplings_of_one_prompt_apart(group_server):
    reward = trl.Reward(url=group_server.url)
    assert reward(["?"] * 8, ["1"] * 8, group=["a column"] * 8, log_metric=TrlTrainer().log_metric) == [401] * 8
    assert reward(["a", "b", "a"], ["1"] * 3) == [201, 101, 201]


def over_processes(score, prompts):
    with ThreadPoolExecutor(4) as pool:
        return [
            reward for part in pool.map(lambda rank: score(rank, prompts[rank * 3 :][:3]), range(4)) for reward in part
        ]


def test_groups_that_are_cut_between_processes_meet_on_the_server(group_server):
    def with_trl(rank, prompts):
        return trl.Reward(url=group_server.url)(prompts, ["1"] * 3, log_metric=TrlTrainer(rank, 4).log_metric)

    def with_swift(rank, prompts):
        args = SimpleNamespace(num_generations=4, process_index=rank, world_size=4)
        return swift.Reward(args, url=group_server.url)(["1"] * 3, prompt_id=prompts, messages=[said("1")] * 3)

    for score in (with_trl, with_swift):
        assert over_processes(score, list("aaaabbbbcccc")) == [401] * 12


def test_swift_finds_the_size_of_an_evaluations_groups(group_server):
    reward = swift.Reward(SimpleNamespace(num_generations=4, num_generations_eval=2), url=group_server.url)
    assert reward(["1"] * 4, prompt_id=list("aaaa")) == [401] * 4
    assert reward(["1"] * 4, prompt_id=list("aabb")) == [201] * 4


def test_slime_with_and_without_group_rm(group_server):
    args = SimpleNamespace(rollscore={"url": group_server.url, "timeout": 0.5}, n_samples_per_prompt=2)
    samples = [sample(str(at), index=at, group_index=at // 2) for at in (3, 0, 2, 1)]

    async def singly():
        return await asyncio.gather(*(slime.reward(args, one) for one in samples))

    assert asyncio.run(singly()) == [203, 200, 202, 201]
    with pytest.raises(UnscoredError, match="only 1 of the group's 2"):
        asyncio.run(slime.reward(args, samples[0]))
    args.group_rm = True
    assert asyncio.run(slime.reward(args, samples[1:])) == [300, 302, 301]


def test_loongsage_with_group_rm(group_server):
    reward = loongsage.RollscoreReward({"url": group_server.url})
    assert [one.final_reward for one in asyncio.run(reward.group_rm([said("1"), said("2")], "1", [{}, {}]))] == [
        201,
        202,
    ]


def in_trl(processes, **settings):
    return trl.Reward(**settings)(["?"] * 2, ["1"] * 2, log_metric=TrlTrainer(0, processes).log_metric)


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda url: verl.compute_score("t", "1", "1", url=url, fallback=0), "RewardManager"),
        (lambda url: asyncio.run(verl.compute_score_async("t", "1", "1", url=url)), "RewardManager"),
        (lambda url: retrain.Reward(url=url, fallback=0)("1", "1"), "names no group"),
        (lambda url: loongsage.RollscoreReward({"url": url})(said("1"), "1"), "group_rm: true"),
        (lambda url: asyncio.run(slime.Reward(url=url)(None, sample("1", group_index=None))), "--group-rm"),
        (lambda url: in_trl(1, url=url), "not groups of 4"),
        (lambda _: in_trl(2, reward=SIZE, workers=1), "url of one server"),
    ],
)
def test_a_trainer_that_cannot_name_its_groups_is_told_at_the_first_call(call, advice, group_server):
    with pytest.raises(ConfigError, match=f"scores whole groups.*{advice}"):
        call(group_server.url)


def test_a_task_without_such_a_term_needs_no_groups(group_server):
    assert verl.compute_score("plain", "2", "1", url=group_server.url)["score"] == 2
