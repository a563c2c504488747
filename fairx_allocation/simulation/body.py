"""A simulated robot that drives at full speed and passes through others."""

import math
from itertools import pairwise
from typing import NamedTuple

from fairx_allocation.model.floor import Floor, Pose, length, split
from fairx_allocation.model.robot import Robot


class Move(NamedTuple):
    """One straight stretch; `target` is a task's id or an errand."""

    robot: str
    start: float
    end: float
    x0: float
    y0: float
    x1: float
    y1: float
    target: str


class Body:
    def __init__(self, robot: Robot, floor: Floor) -> None:
        assert robot.start is not None
        self.robot = robot
        self.floor = floor.for_radius(robot.radius)
        self.arrives_at = math.inf
        self._route = [robot.start]
        self._left_at = self._driven = 0.0
        self._target = ""

    def pose(self, now: float) -> Pose:
        return self._behind(now)[-1]

    def odometer(self, now: float) -> float:
        return self._driven + length(self._behind(now))

    def drive(self, goal: Pose | None, now: float, target: str = "") -> list[Move]:
        """Head for a new goal, or stop; return the stretches driven towards the last one."""
        behind, moves, start = self._behind(now), [], self._left_at
        for origin, corner in pairwise(behind):
            if metres := origin.gap(corner):
                end = start + metres / self.robot.speed
                moves.append(
                    Move(self.robot.name, start, end, *origin[:2], *corner[:2], self._target)
                )
                start, self._driven = end, self._driven + metres
        self._route = self.floor.route(behind[-1], goal) if goal else behind[-1:]
        self._left_at, self._target = now, target
        moving = len(self._route) > 1
        self.arrives_at = now + length(self._route) / self.robot.speed if moving else math.inf
        return moves

    def _behind(self, now: float) -> list[Pose]:
        if now >= self.arrives_at:
            return self._route
        return split(self._route, self.robot.speed * (now - self._left_at))[0]
