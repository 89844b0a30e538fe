"""What a client has sent and been given, and which of the server's stores has it."""

from __future__ import annotations

import threading

from .._errors import RollscoreError
from .._log import warn
from .._records import Group
from .backlog import MOST_GROUPS, Backlog, Copy
from .recent import Recent

STORE_HEADER = "Rollscore-Store"


class ResendBuffer:
    """Shared by a client's uploads and readers. It never waits on the network, so an event loop may call it."""

    def __init__(self, resend_bytes: int) -> None:
        self.store: str | None = None
        """None until a reply names one, and for a server that wants nothing sent again."""
        self.behind = False
        """Whether a store was lost, and the current one may still lack what it had."""
        self._lock = threading.RLock()
        self._backlog = Backlog(resend_bytes)
        self._stores: set[str] = set()
        self._cursors_by_id = Recent(MOST_GROUPS)
        self._rewards_by_id_and_store = Recent(MOST_GROUPS)

    def notice(self, expected: str | None, named: str | None) -> bool:
        """
        Takes note of the store that a reply names, and tells whether it is the current one.
        `expected` was current when the request began. If it no longer is, the reply may be the older news.
        """
        with self._lock:
            if named != self.store and expected == self.store:
                self._change_store(named)
            return named == self.store

    def has_seen_store_of(self, cursor: str | None) -> bool:
        return cursor is not None and cursor.partition("-")[0] in self._stores

    def hold(self, copies: list[Copy]) -> None:
        """Comes before sending, since a group can arrive ahead of the receipt for its rollouts."""
        with self._lock:
            self._backlog.add(copies)

    def forget(self, copies: list[Copy]) -> None:
        with self._lock:
            self._backlog.remove(copies)

    def confirm(self, copies: list[Copy], store: str | None) -> bool:
        """Records that a store took these lines, unless it has been lost since."""
        with self._lock:
            if store != self.store:
                return False
            for copy in copies:
                copy.answered, copy.store = True, store
            if store is None:
                self._backlog.remove(copies)
            return True

    def owed(self) -> tuple[str | None, list[Copy]]:
        """The current store, and the lines that only a lost one had. Unanswered lines are left to their uploads."""
        with self._lock:
            held = self._backlog.in_order() if self.behind else []
            owed = [copy for copy in held if copy.answered and copy.store != self.store]
            self.behind = bool(owed)
            return self.store, owed

    def claim(self, group: Group, store: str | None) -> bool:
        """Tells whether a group from that store goes to the caller, and if so counts it as delivered."""
        with self._lock:
            rows = self._backlog.rows_of(group)
            if rows and store != self.store:
                # Its rollouts are on their way to the new store, which will deliver it.
                return False
            cursor = self._cursors_by_id.get(hash(group.id))
            if cursor == hash(group.cursor):
                # It is only unacknowledged, and the copies that are held now belong to a later sampling.
                return True
            # A new store scores a group again, but one store repeats it only as it was.
            place, rewards = hash((group.id, store)), hash(str([row.reward for row in group.rollouts]))
            if cursor is not None and self._rewards_by_id_and_store.get(place) in (None, rewards):
                warn(f"group {group.group!r} came again with the same id, and was skipped")
                return False
            self._cursors_by_id.put(hash(group.id), hash(group.cursor))
            self._rewards_by_id_and_store.put(place, rewards)
            self._backlog.deliver(group, rows)
            return True

    def _change_store(self, named: str | None) -> None:
        lost, self.store = self.store, named
        if lost is not None:
            self.behind = True
            let_go, self._backlog.rollouts_let_go = self._backlog.rollouts_let_go, 0
            gap = f", except {let_go} rollouts that did not fit in resend_bytes" if let_go else ""
            warn(f"the server has lost this run's state; what this client has not seen delivered is sent again{gap}")
        if named in self._stores:
            raise RollscoreError("the URL leads to several servers that share no state")
        if named is not None:
            self._stores.add(named)
