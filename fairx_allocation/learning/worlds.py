"""Random scenarios to train and validate on."""

import math
from dataclasses import replace

import numpy as np

from fairx_allocation.model.demand import Demand
from fairx_allocation.model.floor import Pose
from fairx_allocation.model.robot import Robot
from fairx_allocation.model.scenario import Scenario
from fairx_allocation.model.site import Site

FAMILIES = ("clustered_parking", "clustered", "uniform", "uniform_parking", "shifts")
TASKS_PER_ROBOT = 25


def draw_world(family: str, rng: np.random.Generator, most_robots: int = 20) -> Scenario:
    if family == "shifts":
        return draw_shifts(rng, most_robots)
    count = int(rng.integers(6, most_robots + 1))
    side = math.sqrt(count) * rng.uniform(18, 26)
    robots = tuple(
        Robot(
            name=f"robot_{index}",
            start=anywhere(side, rng),
            speed=rng.uniform(0.6, 1.6),
            capability=float(rng.integers(1, 6)),
            skills=frozenset({"lift"} if index < 2 or rng.random() < 0.5 else ()),
        )
        for index in range(count)
    )
    parking: tuple[Pose, ...] = ()
    if family.endswith("parking"):
        lines = np.arange(4, side, 8.0).tolist()
        parking = tuple(Pose(x, y) for x in lines for y in lines)
    load = rng.uniform(0.35, 0.7) if parking else rng.uniform(0.35, 0.9)
    cycle = 12.5 + 0.85 * side / float(np.mean([robot.speed for robot in robots]))
    demand = Demand(
        count=TASKS_PER_ROBOT * count,
        rate=load * count / cycle,
        area=(0, 0, side, side),
        spread=side * rng.uniform(0.03, 0.08),
        duration=(5, 20),
        difficulty=(1, 10),
        skills=(("lift", rng.uniform(0, 0.3)),),
    )
    if family.startswith("uniform"):
        return Scenario(Site(parking=parking), robots, tuple(demand.draw(rng)))
    tasks = replace(demand, pickups=hot_spots(side, rng)).draw(rng)
    if rng.random() < 0.3:  # demand moves elsewhere half-way
        later = replace(demand, pickups=hot_spots(side, rng)).draw(rng)
        half = len(tasks) // 2
        tasks[half:] = [replace(a, at=b.at) for a, b in zip(tasks, later, strict=True)][half:]
    strays = rng.uniform(0, 0.15)
    tasks = [replace(t, at=anywhere(side, rng)) if rng.random() < strays else t for t in tasks]
    return Scenario(Site(parking=parking), robots, tuple(tasks))


def draw_shifts(rng: np.random.Generator, most_robots: int) -> Scenario:
    """Couriers on short shifts, and orders that are announced ahead."""
    side, day, speed = 10_000.0, 8 * 3600.0, 5.0
    robots = []
    for index in range(3 * most_robots):
        shift = rng.uniform(1.5, 4) * 3600
        middle = day * index / (3 * most_robots - 1)
        on_duty, off_duty = max(0.0, middle - shift / 2), middle + shift / 2
        start = anywhere(side, rng)
        robots.append(Robot(f"courier_{index}", start, speed, on_duty=on_duty, off_duty=off_duty))
    count = round(len(robots) * rng.uniform(3, 5))
    kitchens = tuple(Pose(*rng.normal(side / 2, side / 5, 2).tolist()) for _ in range(20))
    orders = Demand(
        count=count,
        rate=count / (day - 1800),
        area=(0, 0, side, side),
        pickups=kitchens,
        spread=100,
        duration=(240, 240),
        drop_duration=(240, 240),
        notice=(60, 1800),
    ).draw(rng)
    ways = rng.normal(0, 1700, (count, 2)).tolist()
    tasks = (
        replace(order, drop=Pose(order.at.x + across, order.at.y + along))
        for order, (across, along) in zip(orders, ways, strict=True)
    )
    return Scenario(Site(), tuple(robots), tuple(tasks))


def anywhere(side: float, rng: np.random.Generator) -> Pose:
    return Pose(*rng.uniform(0, side, 2).tolist())


def hot_spots(side: float, rng: np.random.Generator) -> tuple[Pose, ...]:
    spots = rng.uniform(0.1 * side, 0.9 * side, (rng.integers(2, 6), 2)).tolist()
    return tuple(Pose(x, y) for x, y in spots for _ in range(rng.integers(1, 4)))
