"""Charging is the task book's errand, whatever the policy."""

import cmath
import math
from collections.abc import Collection, Sequence

import numpy as np

from fairx_allocation.dispatch.messages import Report
from fairx_allocation.dispatch.roster import AT_THE_DOCK, Member
from fairx_allocation.model.floor import Array, Pose, points, straight_lines
from fairx_allocation.model.site import Site
from fairx_allocation.policy.energy import energy_for, energy_needed, way_to_charger
from fairx_allocation.policy.rules import Bar, Bars
from fairx_allocation.policy.situation import NONE, Mask, Situation

# Fractions of a full battery. The first three count from the reserve plus the way to a charger.
CRITICAL = 0.05  # it takes the charger of any robot that is clearly better off
LOW = 0.15  # it takes no more work
RESUME = 0.45  # it may work again
CLEARLY = 0.1
TOP_UP = 0.75  # an idle robot below this uses a free charger
FULL = 0.98
RISE = 0.005  # shows that a battery charges, where it does not say so

NO_CHARGE = 300.0  # seconds on a charger without a sign of charging
TRY_AGAIN, TRY_OTHERS = 30.0, 3600.0  # seconds for which a failed charger is not used, or is last

ON_THE_SPOT = 0.5  # metres within which a robot stands on a charger or parking place


class Charging:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.wanting: set[str] = set()  # robots that lack the charge for a waiting task
        self.summoned: set[str] = set()  # and that must get it, as the task is overdue

    def note_needs(
        self, situation: Situation, table: Bars, waiting: Mask, members: Sequence[Member]
    ) -> None:
        short = np.isin(table, (Bar.BATTERY, Bar.CHARGING)) & waiting
        if not short.any():
            return
        robots = situation.fleet.robots
        most = np.array([[(FULL - robot.reserve) * robot.battery] for robot in robots])
        could = short & (energy_needed(situation, from_charger=True) < most)
        self.wanting = {robots[row].name for row in np.flatnonzero(could.any(axis=1)).tolist()}
        # While small tasks keep coming, no robot would ever stay on a charger for long enough.
        overdue = -situation.backlog.ready_in >= situation.site.objective.age_limit
        beyond_all = (table == Bar.BATTERY).all(axis=0, where=could | (table == Bar.NONE))
        if rows := np.flatnonzero((could & overdue & beyond_all).any(axis=1)).tolist():
            self.summoned = {robots[max(rows, key=lambda row: members[row].level)].name}

    def rest(self, idle: Sequence[Member]) -> None:
        """Decide which robots must charge before they work again."""
        for member in idle:
            if (level := member.report.charge) is not None:
                floor = self._floor(member)
                if member.robot.name in self.summoned:
                    member.resting = level < FULL
                elif member.resting:
                    member.resting = level < min(floor + RESUME, FULL)
                else:
                    member.resting = level <= min(floor + LOW, FULL - CLEARLY)
                member.resting &= bool(np.isfinite(self._metres(member)).any())

    def send(self, idle: Sequence[Member], everyone: Collection[Member], now: float) -> None:
        """Give out chargers, emptiest robot first."""
        using = {member.charger: member for member in everyone if member.charger != NONE}
        for member in (*idle, *(member for member in everyone if member.away)):
            if (found_on := self._dock_of(member)) not in (NONE, *using):
                member.charger, using[found_on] = found_on, member

        def needy(member: Member) -> bool:
            return member.resting or (member.robot.name in self.wanting and member.level < FULL)

        def gives_way(user: Member, member: Member) -> bool:
            if not user.mobile or not needy(member):
                return user.mobile and user.level >= FULL
            critical = member.level < self._floor(member) + CRITICAL
            return not needy(user) or (critical and user.level > member.level + CLEARLY)

        for member in sorted(idle, key=lambda member: member.level):
            if member.charger != NONE:
                full = member.level >= FULL and not member.report.docked
                parks = full and self._free_parking(member, everyone) != NONE
                if parks or (self.site.return_home and not needy(member)):
                    self._leave(using.pop(member.charger), everyone)
            elif needy(member) or (member.level < TOP_UP and not self.site.return_home):
                metres = self._trusted(member, now)
                in_range = np.flatnonzero(metres <= way_to_charger(member.robot, metres)).tolist()
                usable = [
                    (-using[index].level if index in using else -np.inf, metres[index], index)
                    for index in in_range
                    if metres[index] < np.inf
                    and (index not in using or gives_way(using[index], member))
                ]
                if usable:
                    best = min(usable)[2]
                    for other in everyone:
                        if other is not member and self._occupies(other, best):
                            self._leave(other, everyone)
                    member.clear_errands()
                    member.charger, using[best] = best, member

    def watch(
        self, member: Member, before: Report, everyone: Collection[Member], now: float
    ) -> bool:
        """Take a robot off a charger that it cannot reach or that gives nothing; return if so."""
        report, (since, level) = member.report, member.charge_mark
        expected = member.charger != NONE and member.mobile
        if expected and (report.charging or member.level >= min(level + RISE, FULL)):
            member.charge_mark, member.warning = (now, member.level), ""
        elif not expected or report.goal:
            member.charge_mark = now, member.level
        unreached = report.errand_fault and not before.errand_fault
        if not expected or not (unreached or member.charge_mark[0] + NO_CHARGE < now):
            return False
        pose = self.site.chargers[member.charger].pose
        cause = report.errand_fault or f"its charge has not risen in {now - since:.0f} s"
        member.warning = f"is not charging at ({pose.x:g}, {pose.y:g}): {cause}"
        member.failed_chargers[member.charger], member.charge_mark = now, (now, member.level)
        self._leave(member, everyone)
        return True

    def _trusted(self, member: Member, now: float) -> Array:
        """Return the metres to the chargers, without those that have just failed the robot."""
        metres, failures = self._metres(member), member.failed_chargers.items()
        metres[[index for index, time in failures if now < time + TRY_AGAIN]] = np.inf
        others = metres.copy()
        others[[index for index, time in failures if now < time + TRY_OTHERS]] = np.inf
        return others if np.isfinite(others).any() else metres

    def _dock_of(self, member: Member) -> int:
        """Return the charger on which a robot without an errand is docked."""
        errand = member.charger != NONE or member.parked != NONE or member.aside
        if errand or not (member.report.docked and self.site.chargers) or self.site.return_home:
            return NONE
        gaps = straight_lines(points([member.report.pose]), self.site.charger_points)[0]
        gaps[self.site.closed_to(member.robot.name)] = np.inf
        return int(gaps.argmin()) if gaps.min() <= AT_THE_DOCK else NONE

    def _occupies(self, member: Member, charger: int) -> bool:
        report, pose = member.report, self.site.chargers[charger].pose
        there = report.goal is None and report.pose.gap(pose) < ON_THE_SPOT
        return member.charger == charger or (there and member.charger == NONE and not report.ticket)

    def _leave(self, member: Member, everyone: Collection[Member]) -> None:
        """A charger is free only once its robot has somewhere else to go."""
        member.clear_errands()
        home = member.robot.start if self.site.return_home else None
        if home and all(home.gap(charger.pose) >= ON_THE_SPOT for charger in self.site.chargers):
            return
        if not home:
            member.parked = self._free_parking(member, everyone)
        if member.parked == NONE:
            member.aside = self._aside(member, everyone)

    def _aside(self, member: Member, everyone: Collection[Member]) -> Pose | None:
        """Return the emptiest of some spots around a robot."""
        robot, pose = member.robot, member.report.pose
        steps = (
            cmath.rect(4 * robot.radius + ON_THE_SPOT, turn * math.tau / 12) for turn in range(12)
        )
        spots = [Pose(pose.x + step.real, pose.y + step.imag) for step in steps]
        taken = [charger.pose for charger in self.site.chargers]
        taken += [other.aside or other.report.pose for other in everyone]
        room = straight_lines(points(spots), points(taken)).min(axis=1)
        room[np.isinf(self._metres(member, spots))] = 0
        return spots[room.argmax()] if room.any() else None

    def _free_parking(self, member: Member, everyone: Collection[Member]) -> int:
        metres = self._metres(member, self.site.parking)
        metres[[other.parked for other in everyone if other.parked != NONE]] = np.inf
        return int(metres.argmin()) if np.isfinite(metres).any() else NONE

    def _metres(self, member: Member, places: Sequence[Pose] | None = None) -> Array:
        """Return the metres to some places, or to the chargers that the robot may use."""
        goals = self.site.charger_points if places is None else points(places)
        floor = self.site.floor.for_radius(member.robot.radius)
        metres = floor.distances(points([member.report.pose]), goals)[0]
        if places is None:
            metres[self.site.closed_to(member.robot.name)] = np.inf
        return metres

    def _floor(self, member: Member) -> float:
        """Return the level that just gets a robot to a charger with its reserve intact."""
        robot = member.robot
        metres = float(way_to_charger(robot, self._metres(member)))
        seconds = metres / robot.speed if metres < np.inf else 0.0
        return robot.reserve + member.drain * energy_for(robot, seconds, seconds) / robot.battery
