"""Copies of the lines that were sent, until their groups are delivered."""

from __future__ import annotations

import itertools
from collections import OrderedDict
from collections.abc import Iterable

from ._names import GroupName, Naming, possible_names
from ._records import Group

# No more than a reader remembers, so that it knows every group that another client sends it again.
MOST_GROUPS = 100_000
# What a copy costs beside its text.
_COPY_BYTES = 900

RowName = tuple[GroupName, str]


class Copy:
    """A line of an upload, and how far it has come."""

    __slots__ = ("answered", "awaited", "delivered", "naming", "order", "place", "store", "text")

    def __init__(self, place: int, text: bytes, naming: Naming) -> None:
        self.place = place
        self.text = text
        self.naming = naming
        self.order = -1
        self.awaited = len(naming.ids)
        self.answered = False
        self.store: str | None = None
        self.delivered = False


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
        """The group's rows that are held. None if any could be either of two rollouts: all then stay, to go whole."""
        names = list(possible_names(group))
        found = []
        for row in group.rollouts:
            held = next(((name, row.id) for name in names if (name, row.id) in self._by_row), None)
            if held is None:
                continue
            first, *others = self._by_row[held]
            if any(other.text != first.text for other in others):
                return []
            found.append(held)
        return found

    def deliver(self, group: Group, rows: list[RowName]) -> list[Copy]:
        """Removes the lines that these rows of the group complete, with its marker, and returns them."""
        copies = [copy for row in rows for copy in self._by_row.pop(row, ())]
        for copy in copies:
            copy.awaited -= 1
        complete = [copy for copy in copies if copy.awaited == 0]
        if complete and (marker := self._marker_of(group, complete)) is not None:
            complete.append(marker)
        for copy in complete:
            copy.delivered = True
        self.remove(complete)
        return complete

    def _marker_of(self, group: Group, members: list[Copy]) -> Copy | None:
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
        fitting = [marker for marker in adjacent if marker.naming.size in (None, str(len(group.rollouts)))]
        candidates = fitting or ([] if group.closed_by == "size" else adjacent)
        return candidates[-1] if candidates else None
