"""In a large fleet, an event concerns only the robots around it."""

from collections.abc import Iterable, Sequence

import numpy as np

from fairx_allocation.dispatch.messages import Phase
from fairx_allocation.dispatch.roster import Member
from fairx_allocation.model.floor import Pose
from fairx_allocation.policy.history import distinct

LARGE = 128  # robots; a smaller fleet is always reviewed whole
AROUND = 24  # robots that take part for each place


class Focus:
    def __init__(self, members: Sequence[Member]) -> None:
        self.members = members
        self._rows = {member.robot.name: row for row, member in enumerate(members)}
        self._places = np.zeros(len(members), complex)  # from where each could next set off
        self._free_at = np.zeros(len(members))
        self._pace = np.array([1 / member.robot.speed for member in members])
        self._skills, kinds = distinct([member.robot.skills for member in members])
        self._kinds = np.array(kinds, np.intp)
        self._shifts = np.array([(one.robot.on_duty, one.robot.off_duty) for one in members]).T
        for member in members:
            self.note(member)

    def note(self, member: Member) -> None:
        if (row := self._rows.get(member.robot.name)) is not None:
            report = member.report
            if report.phase >= Phase.WORKING:
                place, busy_for = report.features[1:3], report.features.free_in
            else:  # on its way it may be redirected
                place, busy_for = (report.goal or report.pose)[:2], 0.0
            self._places[row] = complex(*place)
            self._free_at[row] = max(member.heard_at + busy_for, member.robot.on_duty)

    def on_duty(self, now: float) -> int:
        return int(((self._shifts[0] <= now) & (now <= self._shifts[1])).sum())

    def around(
        self, places: Iterable[tuple[Pose, frozenset[str]]], names: Iterable[str], now: float
    ) -> list[Member]:
        """Return the named robots, and the skilled ones that could soonest be at each place."""
        rows = {self._rows[name] for name in names if name in self._rows}
        waits = np.where(self._shifts[1] < now, np.inf, np.maximum(self._free_at - now, 0.0))
        for place, skills in places:
            seconds = waits + abs(self._places - complex(place.x, place.y)) * self._pace
            if skills:
                seconds[~np.array([skills <= own for own in self._skills])[self._kinds]] = np.inf
            rows.update(np.argpartition(seconds, AROUND)[:AROUND].tolist())
        return [self.members[row] for row in sorted(rows)]
