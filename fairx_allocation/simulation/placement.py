"""Where simulated robots with real bodies begin."""

import cmath
import math
from dataclasses import replace
from itertools import count, cycle, islice

from fairx_allocation.model.checks import MAX_ROBOTS, InputError, check_number
from fairx_allocation.model.floor import Floor, Pose, points
from fairx_allocation.model.robot import Robot
from fairx_allocation.model.scenario import Scenario

ROOM = 0.15  # metres around each robot
TRIES = 20_000
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


def resized(scenario: Scenario, size: int) -> Scenario:
    """Keep the first robots, or add copies of them in turn, on free parking places at first."""
    check_number("robots", size, 1, MAX_ROBOTS)
    robots = list(scenario.robots[:size])
    names = {robot.name for robot in robots}
    fresh = (name for number in count(len(robots)) if (name := f"robot_{number}") not in names)
    starts = {robot.start[:2] for robot in robots if robot.start}
    places = (place for place in scenario.site.parking if place[:2] not in starts)
    models = {name: name for name in names}
    for model in islice(cycle(scenario.robots), size - len(robots)):
        robots.append(replace(model, name=next(fresh), start=next(places, model.start)))
        models[robots[-1].name] = model.name
    for task in scenario.tasks:
        if task.robot and task.robot not in names:
            raise InputError(
                f"task {task.id!r} is pinned to {task.robot}, not among the first {size}"
            )
    chargers = []
    for charger in scenario.site.chargers:  # a copy may use those of its model
        users = frozenset(name for name, model in models.items() if model in charger.robots)
        if users or not charger.robots:
            chargers.append(charger._replace(robots=users))
    site = replace(scenario.site, chargers=tuple(chargers))
    return replace(scenario, site=site, robots=tuple(robots))


def spread_out(scenario: Scenario) -> Scenario:
    """Move robots that would begin inside each other or a wall to the nearest free spot."""
    placed: list[Robot] = []
    for robot in scenario.robots:
        placed.append(replace(robot, start=free_spot(robot, placed, scenario.site.floor)))
    return replace(scenario, robots=tuple(placed))


def free_spot(robot: Robot, placed: list[Robot], floor: Floor) -> Pose:
    start = robot.start
    assert start is not None
    for turn in range(TRIES):
        step = cmath.rect(0.1 * math.sqrt(turn), turn * GOLDEN_ANGLE)
        spot = start._replace(x=start.x + step.real, y=start.y + step.imag)
        if (
            all(o.start and spot.gap(o.start) >= robot.radius + o.radius + ROOM for o in placed)
            and floor.clearance(points([spot]))[0] >= robot.radius
            and floor.for_radius(robot.radius).distance(start, spot) < math.inf
        ):
            return spot
    raise InputError(f"there is no room for {robot.name} near ({start.x:g}, {start.y:g})")
