"""What TRL's trainer knows and does not pass to a reward function."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .._log import warn
from .._records import Rollout
from .tokens import Tokenizer, TokenReader

_TEXT_KEYS = ("role", "content")


class Trainer:
    """`log_metric` is a method of the trainer, and so leads to it. Without that, only what the user gave is known."""

    def __init__(self, arguments: Mapping[str, object], tokenizer: Tokenizer | None) -> None:
        self._trainer = getattr(arguments.get("log_metric"), "__self__", None)
        self.args = self._get("args")
        evaluates = getattr(self._get("model"), "training", True) is False
        size = (evaluates and self._get("num_generations_eval")) or self._get("num_generations")
        self.group_size = size if isinstance(size, int) else None
        self._processor = tokenizer or getattr(self._trainer, "processing_class", None)
        tokenizer = getattr(self._processor, "tokenizer", self._processor)
        limit = getattr(self._trainer, "max_completion_length", None)
        ends = getattr(self._trainer, "eos_token_ids", ())
        self._tokens = None if tokenizer is None else TokenReader(tokenizer, limit, ends)
        self._last: tuple[object, str | None] = (None, None)

    def facts(self, rollout: Rollout, ids: Sequence[int] | None) -> dict[str, object]:
        facts: dict[str, object] = {} if ids is None else {"completion_tokens": len(ids)}
        if self._tokens is not None and ids is not None:
            facts.update(self._tokens.ending(ids))
            completion = rollout["completion"]
            if not isinstance(completion, list):
                facts.update(self._tokens.special_tokens(ids))
            elif _is_only_text(completion):
                facts.update(self._tokens.special_tokens(ids, str(completion[0].get("content") or "")))
        if isinstance(prompt := rollout["prompt"], list) and (templated := self._templated(prompt)) is not None:
            facts["templated_prompt"] = templated
        return facts

    def _templated(self, prompt: list[object]) -> str | None:
        """A group's rollouts are adjacent, so each prompt is rendered once."""
        render = getattr(self._processor, "apply_chat_template", None)
        if render is not None and prompt != self._last[0]:
            settings = {name: self._get(name) or None for name in ("tools", "chat_template")}
            settings.update(getattr(self._trainer, "chat_template_kwargs", {}))
            try:
                self._last = (prompt, render(prompt, add_generation_prompt=True, tokenize=False, **settings))
            except Exception as error:
                warn(f"a prompt could not be templated, so set transcript.opened_by_prompt if it applies: {error}")
                self._last = (prompt, None)
        return self._last[1]

    def _get(self, name: str) -> object:
        return getattr(self._trainer, name, None)


def _is_only_text(messages: list[dict[str, object]]) -> bool:
    """Where TRL has found reasoning or calls in a completion, its messages say more than the tokens do."""
    return len(messages) == 1 and not any(value for key, value in messages[0].items() if key not in _TEXT_KEYS)
