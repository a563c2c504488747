"""A scenario on an open floor, as the tables that the compiled loop runs on."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairx_allocation.model.floor import Array, Pose, points
from fairx_allocation.model.robot import Robot
from fairx_allocation.model.scenario import Scenario
from fairx_allocation.model.site import Fairness, Objective, Site
from fairx_allocation.model.task import Task
from fairx_allocation.policy.options import Weights, weights_of

Table = NDArray[np.void]

NEVER = 1e15  # the loop is compiled for finite numbers only
SKILL_BITS = 62
ROBOT = np.dtype(
    [(name, float) for name in ("x", "y", "speed", "capability", "on_duty", "off_duty")]
    + [("skills", np.int64)]
)
TASK = np.dtype(
    [
        (name, float)
        for name in ("x", "y", "end_x", "end_y", "release", "ready", "work", "difficulty")
    ]
    + [("skills", np.int64)]
)


WAITING = weights_of(Objective())


class World(NamedTuple):
    robots: Table
    tasks: Table  # in order of release
    parking: Array  # [2, places]
    weights: Weights = WAITING
    threshold: float = Fairness.threshold
    half_life: float = Fairness.half_life


def table(kind: np.dtype[np.void], count: int, **columns: object) -> Table:
    rows = np.zeros(count, kind)
    for name, column in columns.items():
        rows[name] = column
    return rows


def as_scenario(world: World) -> Scenario:
    def skills(bits: int) -> frozenset[str]:
        return frozenset(f"skill_{bit}" for bit in range(bits.bit_length()) if bits >> bit & 1)

    robots = (
        Robot(
            f"robot_{index:03}",
            Pose(x, y),
            speed,
            capability,
            skills(bits),
            on_duty=on,
            off_duty=off if off < NEVER else math.inf,
        )
        for index, (x, y, speed, capability, on, off, bits) in enumerate(world.robots.tolist())
    )
    tasks = (
        Task(
            f"task_{index:05}",
            Pose(x, y),
            Pose(*end),
            release,
            ready,
            None,
            work,
            0.0,
            level,
            skills(bits),
        )
        for index, (x, y, *end, release, ready, work, level, bits) in enumerate(
            world.tasks.tolist()
        )
    )
    site = Site(
        parking=tuple(Pose(x, y) for x, y in world.parking.T.tolist()),
        objective=Objective(**world.weights._asdict()),
        fairness=Fairness(threshold=world.threshold, half_life=world.half_life),
    )
    return Scenario(site, tuple(robots), tuple(tasks))


def as_world(scenario: Scenario) -> World:
    """Leave out what the loop lacks. Walls become a lower speed: that of the crow's progress."""
    site, tasks = scenario.site, sorted(scenario.tasks, key=lambda task: (task.release, task.id))
    needed = sorted({skill for task in tasks for skill in task.skills})[:SKILL_BITS]

    def bits(skills: frozenset[str]) -> int:
        return sum(1 << bit for bit, skill in enumerate(needed) if skill in skills)

    legs = [(before.end, task.at) for before, task in pairwise(tasks[:50])]
    ways = [(site.floor.distance(*leg), Pose.gap(*leg)) for leg in legs]
    driven, straight = np.sum([(1e-9, 1e-9), *(way for way in ways if way[0] < math.inf)], axis=0)
    robots = [
        (
            *(robot.start or Pose(0.0, 0.0))[:2],
            robot.speed * straight / driven,
            robot.capability,
            robot.on_duty,
            min(robot.off_duty, NEVER),
            bits(robot.skills),
        )
        for robot in scenario.robots
    ]
    rows = [
        (*t.at[:2], *t.end[:2], t.release, t.ready, t.work, t.difficulty, bits(t.skills))
        for t in tasks
    ]
    return World(
        np.array(robots, ROBOT),
        np.array(rows, TASK),
        points(site.parking if site.parks else ()).T.copy(),
        weights_of(site.objective),
        float(site.fairness.threshold),
        float(site.fairness.half_life),
    )
