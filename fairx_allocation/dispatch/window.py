"""Bounds a decision: of a very long queue, the policy sees only a part at a time."""

import math
from collections.abc import Iterable

import numpy as np

from fairx_allocation.dispatch.records import Record, Status
from fairx_allocation.dispatch.tasks import JUST_IN, Tasks
from fairx_allocation.policy.terms import limits_passed

SIZE = 5000
TURN = 10.0  # seconds for which a part is shown
OUTSIDE = f"more than {SIZE} tasks are open, and others go first"


class Window:
    """Half is the most urgent tasks. The others take turns, in case nobody can do those."""

    def __init__(self, tasks: Tasks) -> None:
        self.tasks = tasks
        self._records: list[Record] = []
        self._turn_at, self._cursor = -math.inf, 0
        self._shown_in_vain = 0

    @property
    def unseen(self) -> bool:
        """Return whether a later turn may show a task that has not had its chance."""
        return len(self.tasks.open) > max(SIZE, self._shown_in_vain - SIZE)

    def stir(self) -> None:
        """Something has happened that is worth another round of turns."""
        self._shown_in_vain = 0

    def arrived(self, record: Record) -> None:
        self.stir()
        if len(self.tasks.open) > SIZE and record.status is Status.WAITING:
            record.reason = OUTSIDE

    def records(self, now: float, age_limit: float) -> Iterable[Record]:
        """Return open tasks in the order of their arrival."""
        if len(self.tasks.open) <= SIZE:
            self._turn_at = -math.inf
            return self.tasks.open.values()
        if now >= self._turn_at:
            self._turn(now, age_limit)
        return self._records

    def _turn(self, now: float, age_limit: float) -> None:
        ranked = self._ranked(now, age_limit)
        first = max(SIZE // 2, len(self.tasks.held))
        start = self._cursor if first <= self._cursor < len(ranked) else first
        self._cursor = start + SIZE // 2
        shown = {one.task.id for one in (*ranked[:first], *ranked[start : self._cursor])}
        self._records = [one for key, one in self.tasks.open.items() if key in shown]
        for record in ranked[first:]:
            if record.reason in ("", JUST_IN):  # one that has been shown keeps what was found then
                self.tasks.note(record, Status.WAITING, OUTSIDE)
        self._turn_at, self._shown_in_vain = now + TURN, self._shown_in_vain + SIZE // 2

    def _ranked(self, now: float, age_limit: float) -> list[Record]:
        records = list(self.tasks.open.values())
        unheld = np.array([not one.robot for one in records])
        blocked = np.array([bool(one.task.after and self.tasks.blocker(one)) for one in records])
        ready = np.array([self.tasks.startable_from(one) for one in records])
        priority = np.array([one.task.priority for one in records])
        keys = unheld, blocked, -limits_passed(ready - now, age_limit), -priority, ready
        return [records[index] for index in np.lexsort(keys[::-1]).tolist()]
