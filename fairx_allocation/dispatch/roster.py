"""The robots that the allocator has heard of, and whether they may be given work."""

import math
from dataclasses import dataclass, field

from fairx_allocation.dispatch.messages import Report
from fairx_allocation.model.floor import Floor, Pose, split
from fairx_allocation.model.robot import Robot
from fairx_allocation.policy.situation import NONE

REMEMBERED_INCARNATIONS = 8


@dataclass(slots=True)
class Member:
    robot: Robot
    report: Report
    heard_at: float
    trouble: str = ""  # why it gets no work
    parked: int = NONE
    excused_at: float = -math.inf
    clash_ends: float = -math.inf
    sequences: dict[str, int] = field(default_factory=dict)  # the newest, by incarnation

    @property
    def silent_since(self) -> float:
        return max(self.heard_at, self.excused_at)

    def accept(self, report: Report, now: float, lost_after: float) -> bool:
        """Take a report, unless a newer one has overtaken it."""
        newest = self.sequences.pop(report.incarnation, None)
        self.sequences[report.incarnation] = max(report.sequence, newest or 0)
        if len(self.sequences) > REMEMBERED_INCARNATIONS:
            del self.sequences[next(iter(self.sequences))]
        if newest is not None and report.sequence <= newest:
            return False
        if newest is not None and report.incarnation != self.report.incarnation:
            self.clash_ends = now + lost_after  # a replaced agent would have fallen silent
        self.report, self.heard_at = report, now
        return True

    def diagnose(self, now: float, lost_after: float, journal: str) -> str:
        if now >= self.silent_since + lost_after:
            return "has gone silent"
        if now < self.clash_ends:
            return "is the name of two running agents"
        if self.report.journal not in ("", journal):
            return "follows another allocator's journal; restart its agent to change that"
        return ""

    def position(self, floor: Floor, now: float) -> Pose:
        """Return where the robot should be by now, going by its last report."""
        report = self.report
        if report.goal is None or now == self.heard_at:
            return report.pose
        route = floor.route(report.pose, report.goal)
        return split(route, self.robot.speed * (now - self.heard_at))[1][0]
