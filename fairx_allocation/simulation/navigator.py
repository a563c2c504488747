"""One simulated robot's way to its goal, as if it were alone."""

import math
import random

from fairx_allocation.model.floor import Floor, Pose, length, points
from fairx_allocation.model.robot import Robot

BERTH = 0.2  # metres kept from walls where that costs little
ASTRAY = 0.3  # metres off its stretch at which it plans again
CLOSE_ENOUGH = 0.28  # metres from a goal that it cannot get nearer to
PATIENCE = (4.0, 8.0)  # seconds without progress; random, so that rivals do not give up together


class Navigator:
    def __init__(self, robot: Robot, floor: Floor, tolerance: float) -> None:
        self.robot, self.tolerance = robot, tolerance
        self.floor = floor
        self.goal: Pose | None = None
        self.reached: Pose | None = None  # its last goal
        self.since = math.inf  # the robot that has been under way longest has the right of way
        self._random = random.Random(robot.name)
        self._route: list[Pose] = []  # the stretch that it is on, and those to come
        self._nearest = math.inf
        self._progressed_at = self._planned_at = self._patience = 0.0

    def send(self, goal: Pose, pose: Pose, now: float) -> None:
        if self.goal is None or goal.gap(self.goal) > 1e-6:  # a repeated goal keeps its turn
            self.goal, self.reached = goal, None
            self._plan(pose, now)
            self.give_way(now)

    def give_way(self, now: float) -> None:
        self.since = self._progressed_at = now
        self._nearest, self._patience = math.inf, self._random.uniform(*PATIENCE)

    def stuck(self, now: float) -> bool:
        return now - self._progressed_at > self._patience

    def hold(self, now: float) -> None:
        """Waiting for an occupied stop is not being stuck."""
        self._progressed_at = now

    def aim(
        self, pose: Pose, now: float, reach: float, obstacles: list[tuple[Pose, float]]
    ) -> tuple[Pose, float] | None:
        """Return the point to head for and the metres left, or None once it is there.

        A corner is passed within `reach`, or if one of the obstacles stands on it.
        """
        if self.goal is None:
            return None
        gap = pose.gap(self.goal)
        if gap <= self.tolerance or (gap <= CLOSE_ENOUGH and now - self._progressed_at > 1.5):
            self.goal, self.reached, self.since = None, self.goal, math.inf
            return None
        if now - self._planned_at > 0.5 and self._astray(pose):
            self._plan(pose, now)
        route = self._route
        while len(route) > 2 and (
            pose.gap(route[1]) < reach
            or along(route[0], route[1], pose) >= 1
            or any(at.gap(route[1]) < size + self.robot.radius + BERTH for at, size in obstacles)
        ):
            route[:2] = [pose]
        if len(route) == 1:
            return pose, math.inf  # there is no way; the agent will give up
        left = pose.gap(route[1]) + length(route[1:])
        if left < self._nearest - 0.05:
            self._nearest, self._progressed_at = left, now
        return route[1], left

    def _astray(self, pose: Pose) -> bool:
        if len(self._route) == 1:
            return True
        start, end = self._route[:2]
        part = min(max(along(start, end, pose), 0.0), 1.0)
        on_line = Pose(start.x + part * (end.x - start.x), start.y + part * (end.y - start.y))
        # Without walls nothing can come between it and the next corner.
        return pose.gap(on_line) > ASTRAY and self.floor.clearance(points([pose]))[0] < math.inf

    def _plan(self, pose: Pose, now: float) -> None:
        assert self.goal is not None
        tight, roomy = (self.floor.for_radius(self.robot.radius + more) for more in (0.0, BERTH))
        worthwhile = roomy.distance(pose, self.goal) < 1.2 * tight.distance(pose, self.goal) + 1
        self._route = list((roomy if worthwhile else tight).route(pose, self.goal))
        self._planned_at = now


def along(start: Pose, end: Pose, pose: Pose) -> float:
    """Return how far a pose is along a stretch: 0 at its start, 1 at its end."""
    across, up = end.x - start.x, end.y - start.y
    return ((pose.x - start.x) * across + (pose.y - start.y) * up) / (across**2 + up**2 + 1e-12)
