"""Copies of the lines that were sent, until their groups are delivered."""

from __future__ import annotations

import itertools
from collections import Counter, OrderedDict
from collections.abc import Iterable

from .._records import Group
from .._wire.names import GroupName, Naming, possible_names

# No more than a reader remembers, so that it knows every group that another client sends it again.
MOST_GROUPS = 100_000
# What a copy costs beside its text.
_COPY_BYTES = 900

RowName = tuple[GroupName, str]


class Copy:
    """A line of an upload, and how far it has come."""

    __slots__ = ("answered", "arrivals", "awaited", "delivered", "naming", "order", "place", "store", "text")

    def __init__(self, place: int, text: bytes, naming: Naming) -> None:
        self.place = place
        self.text = text
        self.naming = naming
        self.order = -1
        self.awaited = len(naming.ids)
        self.answered = False
        self.store: str | None = None
        self.delivered = False
        self.arrivals: tuple[frozenset[RowName], ...] = ()
        """The rows of each delivered group that it may have been in."""


class Backlog:
    """
    Past its bounds it lets go of the groups that were added to longest ago. It cannot make the producer wait instead,
    since groups that are dropped as flat, or read by another client, are never seen to finish.
    """

    def __init__(self, most_bytes: int) -> None:
        self.rollouts_let_go = 0
        self._most_bytes = most_bytes
        self._bytes = 0
        self._orders = itertools.count()
        self._families: OrderedDict[object, dict[int, Copy]] = OrderedDict()
        self._by_row: dict[RowName, list[Copy]] = {}

    def add(self, copies: Iterable[Copy]) -> None:
        for copy in copies:
            name, ids, family, _ = copy.naming
            copy.order = next(self._orders)
            self._families.setdefault(family, {})[copy.order] = copy
            self._families.move_to_end(family)
            self._bytes += len(copy.text) + _COPY_BYTES
            for row_id in ids:
                self._by_row.setdefault((name, row_id), []).append(copy)
        while self._bytes > self._most_bytes or len(self._families) > MOST_GROUPS:
            oldest = list(next(iter(self._families.values())).values())
            self.rollouts_let_go += sum(copy.awaited for copy in oldest)
            self.remove(oldest)

    def remove(self, copies: Iterable[Copy]) -> None:
        for copy in copies:
            name, ids, family, _ = copy.naming
            members = self._families.get(family, {})
            if members.pop(copy.order, None) is None:
                continue
            if not members:
                del self._families[family]
            self._bytes -= len(copy.text) + _COPY_BYTES
            for row in ((name, row_id) for row_id in ids):
                if others := [other for other in self._by_row.pop(row, ()) if other is not copy]:
                    self._by_row[row] = others

    def in_order(self) -> list[Copy]:
        copies = (copy for members in self._families.values() for copy in members.values())
        return sorted(copies, key=lambda copy: copy.order)

    def rows_of(self, group: Group) -> list[RowName]:
        """The group's rows that are held."""
        names = list(possible_names(group))
        held = (
            next(((name, row.id) for name in names if (name, row.id) in self._by_row), None) for row in group.rollouts
        )
        return [row for row in held if row is not None]

    def deliver(self, group: Group, rows: list[RowName]) -> None:
        """
        Removes the lines that these rows of the group complete, with its marker. Call it once for each group.
        Samplings with the same ids may finish in any order, so all their lines stay until the last has come.
        """
        if not rows:
            return
        seats = Counter(rows)
        witness, arrival = self._by_row[min(seats, key=lambda row: row[1])][0], frozenset(seats)
        witness.arrivals += (arrival,)
        samplings = witness.arrivals.count(arrival)
        if any(len(self._by_row[row]) > count * samplings for row, count in seats.items()):
            return
        copies = [copy for row in rows for copy in self._by_row.pop(row, ())]
        for copy in copies:
            copy.awaited -= 1
        complete = [copy for copy in copies if copy.awaited == 0]
        if complete:
            complete += self._markers_of(group, complete)[-samplings:]
        for copy in complete:
            copy.delivered = True
        self.remove(complete)

    def _markers_of(self, group: Group, members: list[Copy]) -> list[Copy]:
        """A name may recur, so only markers next to the members count. Those of one size can stand for each other."""
        name = members[0].naming.name._replace(group=group.group)
        first = min(member.order for member in members)
        adjacent: list[Copy] = []
        for copy in self._families.get(name, {}).values():
            if not copy.naming.ids:
                adjacent.append(copy)
            elif copy.awaited > 0 and copy.order > first:
                break
            elif copy.awaited > 0:
                adjacent.clear()
        size = group.rollouts[0].group_size or len(group.rollouts)
        fitting = [marker for marker in adjacent if marker.naming.size in (None, str(size))]
        return fitting or ([] if group.closed_by == "size" else adjacent)
