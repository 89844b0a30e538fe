"""What a completion's token ids tell, which its text does not."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Protocol


class Tokenizer(Protocol):
    def decode(self, ids: Sequence[int], /, *, skip_special_tokens: bool) -> str: ...


class TokenReader:
    def __init__(self, tokenizer: Tokenizer, limit: int | None, ends: Collection[int] = ()) -> None:
        """`limit` is the most tokens that a completion may have, and `ends` are further tokens that end one."""
        added = getattr(tokenizer, "added_tokens_decoder", {})
        self.tokenizer = tokenizer
        self._limit = limit
        self._ends = {*ends, getattr(tokenizer, "eos_token_id", None), getattr(tokenizer, "pad_token_id", None)}
        self._special = {token_id for token_id, token in added.items() if token.special} | self._ends

    def ending(self, ids: Sequence[int]) -> dict[str, object]:
        last = ids[-1] if ids else -1
        # A model may end its turn with a special token that is not the tokenizer's own end.
        is_full = last not in self._special if self._limit is None else len(ids) >= self._limit
        if is_full and last not in self._ends:
            return {"finish_reason": "length"}
        # Without `stop_reason`, the server would allow for a stop string that was removed.
        return {"finish_reason": "stop", "stop_reason": None} if last in self._special else {}

    def special_tokens(self, ids: Sequence[int], parsed: str | None = None) -> dict[str, object]:
        """A trainer's text has lost the tokens that mark reasoning and turns, and perhaps more if it was `parsed`."""
        if self._special.isdisjoint(ids[:-1]) and (
            parsed is None or parsed.strip() == self.tokenizer.decode(ids, skip_special_tokens=True).strip()
        ):
            return {}
        return {"completion_with_special_tokens": self.tokenizer.decode(ids, skip_special_tokens=False)}
