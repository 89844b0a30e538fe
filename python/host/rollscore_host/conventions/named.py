"""A plain function of one rollout, whose parameters say by their names what they want."""

from __future__ import annotations

import inspect
from collections.abc import Callable

from ..rollout import Rollout
from .base import Reader, Spec, Term
from .retrain import read_result, reference_text

_NAMES = {
    "completion": "completion response solution_str response_str output text reply generation prediction pred "
    "predict predict_str model_output model_response model_answer generated generated_text candidate",
    "reference": "reference ref ground_truth gt truth label target gold gold_answer expected expected_answer "
    "expected_output correct_answer reference_answer",
    "prompt": "prompt question query problem",
    "task": "task data_source",
    "metadata": "metadata extra_info info",
}
FIELD_OF = {name: field for field, names in _NAMES.items() for name in names.split()}
# Beside a completion these are the reference. Otherwise they may be either.
_EITHER = ("answer", "solution")
_READERS: dict[str, Callable[[Rollout], object]] = {
    "completion": Rollout.text,
    "reference": reference_text,
    "prompt": Rollout.prompt,
    "task": lambda rollout: rollout.task or "",
    "metadata": Rollout.metadata,
}


def fields_of(signature: inspect.Signature, spec: Spec) -> dict[str, str] | None:
    """The field that each parameter gets. Unknown names take the completion and the reference, in that order."""
    parameters = [
        parameter
        for parameter in signature.parameters.values()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        and parameter.name not in (*spec["options"], "transcript")
    ]
    # One with a default of its own is an option, unless it is named as the reference.
    wanted = [p for p in parameters if p.default in (p.empty, None, "") or FIELD_OF.get(p.name) == "reference"]
    fields = {p.name: FIELD_OF[p.name] for p in wanted if p.name in FIELD_OF}
    if "completion" in fields.values() and "reference" not in fields.values():
        fields.update([(p.name, "reference") for p in wanted if p.name in _EITHER][:1])
    left = [field for field in ("completion", "reference") if field not in fields.values()]
    unknown = [p for p in wanted if p.name not in fields and p.kind is not p.KEYWORD_ONLY]
    fields.update(zip((p.name for p in unknown), left))

    is_bound = all(p.name in fields for p in parameters if p.default is p.empty)
    is_clear = len(set(fields.values())) == len(fields) and (len(fields) > 1 or not unknown)
    reads_it = "completion" in fields.values() or "transcript" in signature.parameters
    return fields if is_bound and is_clear and reads_it else None


class Named(Term):
    def __init__(self, function: Callable[..., object], spec: Spec, fields: dict[str, str]) -> None:
        super().__init__(function, spec)
        names = list(inspect.signature(function).parameters)
        # By position as far as can be, since a decorator may have changed the names.
        leading = next((at for at, name in enumerate(names) if not self._is_positional(name, fields)), len(names))
        self._positional = [_READERS[fields[name]] for name in names[:leading]]
        self._keywords = {name: _READERS[field] for name, field in fields.items() if name not in names[:leading]}
        self.check_call(leading, self._keywords)

    def _is_positional(self, name: str, fields: dict[str, str]) -> bool:
        return name in fields and self.signature.parameters[name].kind is not inspect.Parameter.KEYWORD_ONLY

    def start(self, rollouts: list[Rollout]) -> tuple[object, Reader]:
        (rollout,) = rollouts
        keywords = self.with_transcript(self.options, rollouts)
        if self._keywords:
            keywords = {**keywords, **{name: read(rollout) for name, read in self._keywords.items()}}
        return self.function(*[read(rollout) for read in self._positional], **keywords), read_result
