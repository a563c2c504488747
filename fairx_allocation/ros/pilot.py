"""One trip of a robot: off its dock, to the goal, and onto a dock if that is a charger."""

from fairx_allocation.dispatch.execution import Drive
from fairx_allocation.dispatch.roster import AT_THE_DOCK
from fairx_allocation.model.floor import Pose
from fairx_allocation.ros.actions import ActionLink
from fairx_allocation.ros.docking import Docking
from fairx_allocation.ros.drivers import RETRY_AFTER, TRIES, Done, Driver

UNDOCK, DRIVE, DOCK = range(3)
DOCKING_TIMEOUT = 1000.0  # seconds, as Nav2 allows for the way to a dock


class Pilot:
    def __init__(self, driver: Driver, docking: Docking | None) -> None:
        self.driver, self.docking = driver, docking
        self.problems = {"navigation": ""}  # by check; any one holds the robot back
        self._trip, self._legs = Drive(None), list[int]()
        self._link: ActionLink | None = None  # of a docking leg that is under way
        self._begun = False
        self._tries, self._since = 0, 0.0

    @property
    def docked(self) -> bool:
        return bool(self.docking and self.docking.docked)

    def drive(self, trip: Drive, pose: Pose, now: float) -> None:
        self._trip, self._legs = trip, self._legs_of(trip, pose)
        self._end_leg(now, tries=0)
        if self._legs[:1] != [DRIVE]:  # or the new goal takes the old one's place
            self.driver.drive(None, pose, now)

    def watch(self, now: float) -> None:
        self.problems["navigation"] = self.driver.watch(
            now, docking=self._legs[:1] == [DOCK] and self._begun
        )
        if self.docking:
            self.problems["docking"] = self.docking.watch(now)

    def check(self, pose: Pose, now: float) -> Done | None:
        """Return how the trip ended, once, when it does."""
        while (goal := self._trip.goal) and not any(self.problems.values()):
            if not self._legs:
                self._trip = Drive(None)
                return Done()
            if not (done := self._follow(self._legs[0], goal, pose, now)):
                return None
            if not done.failure:
                del self._legs[0]
                self._end_leg(now, tries=0)
            elif self._legs[0] != DRIVE and self._tries + 1 < TRIES:
                self._end_leg(now + RETRY_AFTER, self._tries + 1)
            else:
                self.drive(Drive(None), pose, now)
                return done
        return None

    def _legs_of(self, trip: Drive, pose: Pose) -> list[int]:
        docking, docks = self.docking, trip.dock is not None
        if trip.goal is None or not docking:
            return [DRIVE] if trip.goal else []
        if docks and docking.docked and pose.gap(trip.goal) <= AT_THE_DOCK:
            return []
        return (
            [UNDOCK] * docking.may_be_docked
            + [DRIVE] * (not (docks and docking.finds_its_way))
            + [DOCK] * docks
        )

    def _follow(self, leg: int, goal: Pose, pose: Pose, now: float) -> Done | None:
        if not self._begun and now >= self._since:
            self._begun = True
            self._begin(leg, goal, pose, now)
        if not (self._link and self.docking):
            return self.driver.check(pose, now) if self._begun else None
        if ending := self._link.poll(now):
            return self.docking.judge(self._link, ending)
        return (
            Done(f"{self._link.name} has timed out")
            if now > self._since + DOCKING_TIMEOUT
            else None
        )

    def _begin(self, leg: int, goal: Pose, pose: Pose, now: float) -> None:
        if leg == DRIVE or not self.docking:
            self.driver.drive(goal, pose, now)
        elif leg == DOCK:
            self._link = self.docking.dock
            self.docking.begin_docking(goal, self._trip.dock or "", now)
        else:
            self._link = self.docking.undock
            self.docking.begin_undocking(now)

    def _end_leg(self, next_at: float, tries: int) -> None:
        if self._link:
            self._link.drop()
        self._link, self._begun, self._since, self._tries = None, False, next_at, tries
