"""One trip of a robot: off its dock, to the goal, and onto a dock if that is a charger."""

from fairx_allocation.dispatch.execution import Drive
from fairx_allocation.dispatch.roster import AT_THE_DOCK
from fairx_allocation.model.floor import Pose
from fairx_allocation.ros.actions import CANCELED, ActionLink
from fairx_allocation.ros.docking import Docking
from fairx_allocation.ros.drivers import RETRY_AFTER, TRIES, Driver
from fairx_allocation.ros.hookup import Done

UNDOCK, DRIVE, DOCK = range(3)
DOCKING_TIMEOUT = 1000.0  # seconds, as Nav2 allows for the way to a dock


class Pilot:
    def __init__(self, driver: Driver, docking: Docking | None) -> None:
        self.driver, self.docking = driver, docking
        self.problems = {"navigation": ""}  # by check; any one holds the robot back
        self._trip, self._legs = Drive(None), list[int]()
        self._link: ActionLink | None = None  # of a docking leg that is under way
        self._charger: Pose | None = None  # whose dock it is on, if we know
        self._begun = self._interrupted = False
        self._tries, self._since = 0, 0.0

    @property
    def docked(self) -> bool:
        return bool(self.docking and self.docking.docked)

    def drive(self, trip: Drive, pose: Pose, now: float) -> None:
        self._trip, self._legs, self._interrupted = trip, self._legs_of(trip, pose), False
        self._end_leg(now, tries=0)
        if self._legs[:1] != [DRIVE]:  # or the new goal takes the old one's place
            self.driver.drive(None, pose, now)

    def watch(self, now: float) -> None:
        staging = False
        if docking := self.docking:
            self.problems["docking"] = docking.watch(now)
            staging = docking.finds_its_way and bool(docking.dock.goal_id or docking.dock.unwinding)
            if docking.dock.foreign or docking.undock.foreign:
                self.driver.stand_back(now)
            if not docking.docked:
                self._charger = None
        self.problems["navigation"] = self.driver.watch(now, staging)
        if any(self.problems.values()):
            self._end_leg(now, self._tries)
            self._interrupted = True

    def check(self, pose: Pose, now: float) -> Done | None:
        """Return how the trip ended, once, when it does."""
        while (goal := self._trip.goal) and not any(self.problems.values()):
            if self._interrupted:  # it may have been moved, docked or undocked meanwhile
                self.drive(self._trip, pose, now)
            if not self._legs:
                self._trip, self._charger = Drive(None), goal if self.docked else None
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
        there = self._charger == trip.goal if self._charger else pose.gap(trip.goal) <= AT_THE_DOCK
        if docks and docking.docked and there:
            return []
        # Without a dock's id the goal is the dock itself, which only its server can drive to.
        drives = not (docking.finds_its_way and trip.dock == "")
        return [UNDOCK] * docking.may_be_docked + [DRIVE] * drives + [DOCK] * docks

    def _follow(self, leg: int, goal: Pose, pose: Pose, now: float) -> Done | None:
        if not self._begun and now >= self._since:
            self._begun = True
            self._begin(leg, goal, pose, now)
        if not (self._link and self.docking):
            return self.driver.check(pose, now) if self._begun else None
        if (ending := self._link.poll(now)) and ending.how == CANCELED:  # not by us
            self.driver.stand_back(now)
        elif ending:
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
