"""A call that holds a list for each column of the data set, as TRL's and ms-swift's do."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from .._errors import ConfigError
from .._wire.encoding import is_simple, writable

# The columns that the server finds a reference in. These trainers' own rewards use `solution`, the last resort here.
_REFERENCE_COLUMNS = {"reference", "ground_truth", "gts", "reward_model", "label", "answer"}


def examples_in(
    arguments: Mapping[str, object], count: int, reference: str | None, leave_out: Collection[str]
) -> list[dict[str, object]]:
    """A record for each rollout, with the column `reference` as its reference, and with the step if that is known."""
    given = ((name, _cells(name, value, count)) for name, value in arguments.items() if name not in leave_out)
    columns = {name: cells for name, cells in given if cells is not None}
    if reference is None and "solution" in columns and not columns.keys() & _REFERENCE_COLUMNS:
        reference = "solution"
    if reference is not None and reference not in columns:
        raise ConfigError(f"the dataset has no column {reference!r}; it has {sorted(columns)}")
    step = getattr(arguments.get("trainer_state"), "global_step", None)
    examples: list[dict[str, object]] = [{} for _ in range(count)]
    add_columns(examples, columns)
    if reference is not None:
        for example, cell in zip(examples, columns[reference]):
            example["reference"] = cell
    if step is not None:
        for example in examples:
            example.setdefault("step", step)
    return examples


def add_columns(records: list[dict[str, object]], columns: Mapping[str, Sequence[object]]) -> None:
    """What JSON cannot hold is left out."""
    for name, cells in columns.items():
        if is_simple(cells):
            for record, cell in zip(records, cells):
                record[name] = cell
        else:
            for record, cell in zip(records, cells):
                record.update(writable({name: cell}))


def _cells(name: str, value: object, count: int) -> Sequence[object] | None:
    cells = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(cells, (list, tuple)):
        return None
    if len(cells) != count:
        raise ValueError(f"the column {name!r} has {len(cells)} values for {count} completions")
    return cells
