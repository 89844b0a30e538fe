from __future__ import annotations

from typing import Optional, cast

Fields = dict[str, object]
Message = dict[str, object]
# See src/workers/payload.ts.
Payload = tuple[
    str, str, Optional[str], Optional[int], Optional[str], Optional[int], list[Optional[str]], Optional[Fields], Fields
]
# As in src/model/finish-reason.ts.
_CUT_OFF = ("length", "repetition", "max_tokens", "model_context_window_exceeded")


class Rollout:
    """Finds a field in the record only when a convention asks for it."""

    __slots__ = ("derived", "finish_reason", "group", "id", "paths", "record", "step", "task", "tokens")

    def __init__(self, payload: Payload) -> None:
        (
            self.id,
            self.group,
            self.task,
            self.step,
            self.finish_reason,
            self.tokens,
            self.paths,
            self.derived,
            self.record,
        ) = payload

    def prompt(self) -> object:
        return self._field("prompt", 0)

    def completion(self) -> object:
        return self._field("completion", 1)

    def reference(self) -> object:
        return self._field("reference", 2)

    def metadata(self) -> object:
        return (self.paths[3] and self._field("metadata", 3)) or {}

    def text(self) -> object:
        """The last assistant text."""
        return self.derived["text"] if self.derived and "text" in self.derived else self._field("completion", 1)

    def decoded(self) -> object:
        """Every turn in one text. Sent only for a function that takes it."""
        return self.derived["decoded"] if self.derived and "decoded" in self.derived else self.text()

    def messages(self) -> list[Message]:
        return as_messages(self.prompt(), "user")

    def completion_messages(self) -> list[Message]:
        return as_messages(self.completion(), "assistant")

    def conversation(self) -> list[Message]:
        return [*self.messages(), *self.completion_messages()]

    def prompt_text(self) -> str:
        """As the model saw it. Where the record does not have that, messages are rendered in ChatML."""
        prompt = self.record.get("templated_prompt") or self.prompt()
        return chatml(prompt) if isinstance(prompt, list) else str(prompt or "")

    def is_truncated(self) -> bool:
        return self.finish_reason in _CUT_OFF

    def transcript(self) -> object:
        """Sent only for a function that takes it."""
        return self.derived and self.derived.get("transcript")

    def _field(self, name: str, index: int) -> object:
        if self.derived and name in self.derived:
            return self.derived[name]
        path = self.paths[index]
        if path is None:
            return None
        value = self.record.get(path)
        if value is None:
            value = self.record
            for key in path.split("."):
                value = value[int(key)] if isinstance(value, list) else cast(Fields, value)[key]
        return value


def as_messages(turns: object, role: str) -> list[Message]:
    if turns is None:
        return []
    return turns if isinstance(turns, list) else [{"role": role, "content": turns}]


def chatml(messages: list[Message]) -> str:
    turns = (
        f"<|im_start|>{message.get('role')}\n{_text_of(message.get('content'))}<|im_end|>\n" for message in messages
    )
    return f"{''.join(turns)}<|im_start|>assistant\n"


def _text_of(content: object) -> str:
    if isinstance(content, list):
        return "".join(_text_of(part.get("text") if isinstance(part, dict) else part) for part in content)
    return content if isinstance(content, str) else ""
