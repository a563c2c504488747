"""Charging is the task book's errand, whatever the policy."""

import cmath
import math
from collections.abc import Collection, Sequence

import numpy as np

from fairx_allocation.dispatch.roster import Member
from fairx_allocation.model.floor import Array, Pose, points, straight_lines
from fairx_allocation.model.site import Site
from fairx_allocation.policy.energy import energy_for, way_to_charger
from fairx_allocation.policy.situation import NONE

# Fractions of a full battery. The first three count from the reserve plus the way to a charger.
CRITICAL = 0.05  # it takes the charger of any robot that is clearly better off
LOW = 0.15  # it takes no more work
RESUME = 0.45  # it may work again
CLEARLY = 0.1
TOP_UP = 0.75  # an idle robot below this uses a free charger
FULL = 0.98

ON_THE_SPOT = 0.5  # metres within which a robot stands on a charger or parking place


class Charging:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.positions = points(site.chargers)

    def rest(self, idle: Sequence[Member]) -> None:
        """Decide which robots must charge before they work again."""
        for member in idle:
            if (level := member.report.charge) is not None:
                floor = self._floor(member)
                if member.resting:
                    member.resting = level < min(floor + RESUME, FULL)
                else:
                    member.resting = level <= min(floor + LOW, FULL - CLEARLY)
                member.resting &= bool(np.isfinite(self._metres(member)).any())

    def send(
        self, idle: Sequence[Member], everyone: Collection[Member], wanting: Collection[str]
    ) -> None:
        """Give out chargers, emptiest robot first. `wanting` lack the charge for a waiting task."""
        using = {member.charger: member for member in everyone if member.charger != NONE}

        def needy(member: Member) -> bool:
            return member.resting or (member.robot.name in wanting and member.level < FULL)

        def gives_way(user: Member, member: Member) -> bool:
            if user.trouble or not needy(member):
                return not user.trouble and user.level >= FULL
            critical = member.level < self._floor(member) + CRITICAL
            return not needy(user) or (critical and user.level > member.level + CLEARLY)

        for member in sorted(idle, key=lambda member: member.level):
            if member.charger != NONE:
                parks = member.level >= FULL and self._free_parking(member, everyone) != NONE
                if parks or (self.site.return_home and not needy(member)):
                    self._leave(using.pop(member.charger), everyone)
            elif needy(member) or (member.level < TOP_UP and not self.site.return_home):
                metres = self._metres(member)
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

    def _occupies(self, member: Member, charger: int) -> bool:
        report = member.report
        there = report.goal is None and report.pose.gap(self.site.chargers[charger]) < ON_THE_SPOT
        return member.charger == charger or (there and member.charger == NONE and not report.ticket)

    def _leave(self, member: Member, everyone: Collection[Member]) -> None:
        """A charger is free only once its robot has somewhere else to go."""
        member.clear_errands()
        home = member.robot.start if self.site.return_home else None
        if home and all(home.gap(charger) >= ON_THE_SPOT for charger in self.site.chargers):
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
        taken = [*self.site.chargers, *(other.aside or other.report.pose for other in everyone)]
        room = straight_lines(points(spots), points(taken)).min(axis=1)
        room[np.isinf(self._metres(member, spots))] = 0
        return spots[room.argmax()] if room.any() else None

    def _free_parking(self, member: Member, everyone: Collection[Member]) -> int:
        metres = self._metres(member, self.site.parking)
        metres[[other.parked for other in everyone if other.parked != NONE]] = np.inf
        return int(metres.argmin()) if np.isfinite(metres).any() else NONE

    def _metres(self, member: Member, places: Sequence[Pose] | None = None) -> Array:
        goals = self.positions if places is None else points(places)
        floor = self.site.floor.for_radius(member.robot.radius)
        return floor.distances(points([member.report.pose]), goals)[0]

    def _floor(self, member: Member) -> float:
        """Return the level that just gets a robot to a charger with its reserve intact."""
        robot = member.robot
        metres = float(way_to_charger(robot, self._metres(member)))
        seconds = metres / robot.speed if metres < np.inf else 0.0
        return robot.reserve + member.drain * energy_for(robot, seconds, seconds) / robot.battery
