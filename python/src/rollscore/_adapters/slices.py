"""Names the groups of a batch that is dealt out to processes in consecutive slices, as TRL and ms-swift do."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence
from typing import NamedTuple

from .._errors import ConfigError
from .._wire.encoding import to_json
from .backend import Backend


class Slice(NamedTuple):
    """One process's part of a batch. All processes have as many rollouts, and count their calls alike."""

    call: int
    group_size: int | None
    rank: int
    processes: int

    @classmethod
    def of(cls, call: int, group_size: int | None, args: object) -> Slice:
        """`args` are the trainer's, where the adapter has them."""
        rank = getattr(args, "process_index", os.environ.get("RANK", 0))
        processes = getattr(args, "world_size", os.environ.get("WORLD_SIZE", 1))
        return cls(call, group_size, int(rank), int(processes))

    def fits(self, prompts: Sequence[object]) -> bool:
        """Whether each group then has one prompt, and the batch whole groups."""
        first, size = self.rank * len(prompts), self.group_size or 1
        starts = (prompts[max(0, at - (first + at) % size)] for at in range(len(prompts)))
        return len(prompts) * self.processes % size == 0 and all(a == b for a, b in zip(prompts, starts))

    def name_groups(self, rollouts: list[dict[str, object]], backend: Backend) -> None:
        terms = [term for rubric in backend.rubrics() for term in rubric.group_terms]
        if terms:
            self._check(len(rollouts), terms[0], backend)
        if self.group_size is None:
            # The server then groups the call by prompt and reference.
            return
        for at, rollout in enumerate(rollouts, self.rank * len(rollouts)):
            name = f"{self.call}-{at // self.group_size}"
            if not terms:
                # A reward may be reading a column of that name.
                rollout.setdefault("group", name)
                continue
            # Parts of a group meet on the server, where another run's must not be taken for them.
            digest = hashlib.sha256(to_json(rollout.get("prompt"), "prompt").encode()).hexdigest()[:12]
            is_whole = len(rollouts) % self.group_size == 0
            rollout.update(group=name if is_whole else f"{name}-{digest}", group_size=self.group_size)

    def _check(self, count: int, term: str, backend: Backend) -> None:
        problem = f"the term {term} scores whole groups, but"
        if self.group_size is None:
            if self.processes > 1:
                raise ConfigError(f"{problem} the trainer does not say where its groups begin; give group_size")
        elif count * self.processes % self.group_size != 0:
            raise ConfigError(f"{problem} {count * self.processes} rollouts are not groups of {self.group_size}")
        elif count % self.group_size != 0 and backend.is_local:
            raise ConfigError(
                f"{problem} each process has {count} rollouts, and so parts of groups of {self.group_size}. "
                "Give all processes the url of one server, or make the batch of each a multiple of the group's size"
            )
