"""The reward manager of `rollscore.verl`."""

from __future__ import annotations

import asyncio
import hashlib
import importlib
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import reduce
from typing import Protocol, cast

from .._errors import ConfigError
from .._records import Rollout, Row
from .._wire.encoding import writable
from .backend import Backend
from .figures import Figures
from .gatherer import Gatherer
from .tokens import Tokenizer, TokenReader
from .unscored import checked_fallback
from .verl import keys_of

# Ray lets each of verl's workers have 1,000 calls under way, and verl picks a worker at random.
_WAITING_FOR_EACH_WORKER = 850


class _Tensor(Protocol):
    def tolist(self) -> list[int]: ...


class _Item(Protocol):
    batch: Mapping[str, _Tensor]
    non_tensor_batch: Mapping[str, object]


class _DataProto(Protocol):
    def __getitem__(self, index: int) -> _Item: ...


class RewardManager:
    """For verl's reward loop. `reward.reward_kwargs` has its settings: `fallback`, `metrics`, and the server's."""

    def __init__(self, config: object, tokenizer: Tokenizer, compute_score: object = None, **_: object) -> None:
        self._config = config
        if self._setting("reward.custom_reward_function.path") or self._setting("reward.reward_model.enable"):
            raise ConfigError(
                "rollscore's manager takes the place of custom_reward_function and reward_model, so unset those; "
                "a function of your own is named by +reward.reward_kwargs.reward=FILE.py:NAME"
            )
        settings = writable(cast(Mapping[str, object], self._setting("reward.reward_kwargs") or {}))
        self._fallback = checked_fallback(settings.pop("fallback", None))
        metrics = settings.pop("metrics", None)
        self._backend = Backend(settings)
        self._figures = Figures(self._backend, metrics)
        self._size = self._count("actor_rollout_ref.rollout.n")
        self._tokens = TokenReader(tokenizer, self._count("actor_rollout_ref.rollout.response_length", 0) or None)
        has_group_terms = any(rubric.group_terms for rubric in self._backend.rubrics())
        self._gather = self._gatherer() if has_group_terms else None

    async def run_single(self, data: _DataProto) -> dict[str, object]:
        # Of a rollout in several sequences, verl's own managers score the last.
        rollout, place = await asyncio.to_thread(self._rollout, data[-1])
        await self._backend.learn_rubrics(rollout["task"])
        if self._gather is not None and "group" in rollout and self._backend.group_terms(rollout["task"]):
            row = await self._gather(rollout, self._size, place)
        else:
            self._backend.refuse_group_terms(rollout["task"], "verl gave this rollout no uid")
            [row] = await self._backend.score_async([rollout])
        keys = keys_of(row, self._figures, self._fallback)
        return {"reward_score": keys["score"], "reward_extra_info": keys}

    @classmethod
    def assemble_rm_scores(cls, data: object, scores: Sequence[float]) -> object:
        """verl's own. This class cannot inherit it, since siiRL loads this module where there is no verl."""
        base = importlib.import_module("verl.experimental.reward_loop.reward_manager.base").RewardManagerBase
        return base.assemble_rm_scores(data, scores)

    def _rollout(self, item: _Item) -> tuple[Rollout, int]:
        fields = item.non_tensor_batch
        prompt_ids, ids = _ids_in(item)
        templated = self._tokens.tokenizer.decode(prompt_ids, skip_special_tokens=False)
        metadata = {
            **cast(Mapping[str, object], fields.get("extra_info") or {}),
            **cast(Mapping[str, object], fields.get("tool_extra_fields") or {}),
            "num_turns": fields.get("__num_turns__"),
            "rollout_reward_scores": fields.get("reward_scores", {}),
        }
        known = {
            "group": fields.get("uid"),
            "step": fields.get("global_steps"),
            "prompt": fields.get("raw_prompt", templated),
            "metadata": metadata,
        }
        rollout = {
            **writable({name: value for name, value in known.items() if value is not None}),
            "task": fields.get("data_source"),
            "reference": cast(Mapping[str, object], fields.get("reward_model") or {}).get("ground_truth"),
            "templated_prompt": templated,
            "completion": self._tokens.tokenizer.decode(ids, skip_special_tokens=True),
            "completion_tokens": len(ids),
            **self._tokens.ending(ids),
            **self._tokens.special_tokens(ids),
        }
        return rollout, int(cast(int, fields.get("session_id", 0)))

    def _gatherer(self) -> Callable[[Rollout, int, int], Awaitable[Row]]:
        """verl sends each rollout to any of its workers, so the members of a group meet in one actor."""
        self._check_groups()
        ray = sys.modules.get("ray")
        if ray is None or not ray.is_initialized():
            return Gatherer(self._backend).score
        name = f"rollscore-{hashlib.sha256(self._backend.key.encode()).hexdigest()[:16]}"
        options = {"name": name, "get_if_exists": True, "num_cpus": 0, "max_concurrency": 2**20}
        actor = ray.remote(Gatherer).options(**options).remote(self._backend)
        return lambda *arguments: actor.score.remote(*arguments)

    def _check_groups(self) -> None:
        problem = "a term scores whole groups, but"
        validates = self._setting("trainer.val_before_train") or self._count("trainer.test_freq", 0) > 0
        if validates and self._count("actor_rollout_ref.rollout.val_kwargs.n") != self._size:
            raise ConfigError(
                f"{problem} verl does not say which rollouts are for validation; give those groups the same size, "
                f"with actor_rollout_ref.rollout.val_kwargs.n={self._size}"
            )
        if self._setting("algorithm.adv_estimator") == "remax":
            raise ConfigError(f"{problem} remax adds a greedy rollout to each, which cannot be told from the others")
        pads = self._setting("trainer.use_v1") is False and validates
        if pads and self._size % self._count("actor_rollout_ref.rollout.agent.num_workers") != 0:
            raise ConfigError(
                f"{problem} this trainer pads validation with copies; make n a multiple of agent.num_workers"
            )
        waiting = self._count("data.train_batch_size") * (self._size - 1)
        least = -(-waiting // _WAITING_FOR_EACH_WORKER)
        if self._count("reward.num_workers", least) < least:
            raise ConfigError(f"{problem} {waiting} rollouts may wait for theirs; set reward.num_workers={least}")

    def _setting(self, path: str) -> object:
        return reduce(_child, path.split("."), self._config)

    def _count(self, path: str, default: int = 1) -> int:
        value = self._setting(path)
        return value if isinstance(value, int) else default


def _child(section: object, key: str) -> object:
    return section.get(key) if isinstance(section, Mapping) else getattr(section, key, None)


def _ids_in(item: _Item) -> tuple[list[int], list[int]]:
    """The prompt's and the response's, without padding. Where verl states the lengths, its mask may not line up."""
    prompt, response, mask = (item.batch[name].tolist() for name in ("prompts", "responses", "attention_mask"))
    lengths = cast(Mapping[str, int], item.non_tensor_batch)
    if "prompt_len" in lengths and "response_len" in lengths:
        return prompt[: lengths["prompt_len"]], response[: lengths["response_len"]]
    return [token for token, real in zip(prompt, mask) if real], response[: sum(mask[len(prompt) :])]
