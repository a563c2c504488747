"""Random worlds to train, validate and measure on."""

import math

import numpy as np

from fairx_allocation.learning.world import NEVER, ROBOT, TASK, World, table
from fairx_allocation.model.floor import Array
from fairx_allocation.model.site import OBJECTIVES
from fairx_allocation.policy.options import Weights, weights_of

FAMILIES = ("clustered_parking", "clustered", "uniform", "uniform_parking", "shifts")
TRAINING, VALIDATION, MEASUREMENT = range(1, 4)  # separate streams of worlds
TASKS_PER_ROBOT = 30
MOST_TASKS, MOST_PLACES = 800, 400  # in training
NO_PARKING = np.zeros((2, 0))


def training_world(family: str, rng: np.random.Generator) -> World:
    """Vary all that a site may. Large fleets are rare, as they teach no more and cost far more."""
    if family == "shifts":
        return shifts(rng)
    least, most = (5, 22) if (luck := rng.random()) < 0.95 else (3, 50 if luck < 0.996 else 200)
    count = round(math.exp(rng.uniform(math.log(least), math.log(most))))
    aspect = rng.uniform(1, 4) if rng.random() < 0.3 else 1.0
    world = floor(family, rng, count, aspect)
    spots = world.parking[:, :: world.parking.shape[1] // MOST_PLACES + 1].copy()
    world = world._replace(tasks=world.tasks[:MOST_TASKS], parking=spots)
    if rng.random() < 0.1:
        world.tasks["ready"] += rng.uniform(0, rng.uniform(10, 90), len(world.tasks))
    if rng.random() < 0.1:
        weights = Weights(1.0, rng.uniform(0, 0.6), rng.uniform(0, 0.1), rng.uniform(0, 0.2))
        world = world._replace(weights=weights)
    return world


def standard_world(family: str, rng: np.random.Generator, most_robots: int) -> World:
    if family == "shifts":
        return shifts(rng)
    return floor(family, rng, round(math.exp(rng.uniform(math.log(6), math.log(most_robots)))))


def floor(family: str, rng: np.random.Generator, count: int, aspect: float = 1.0) -> World:
    """Unlike robots and Poisson deliveries, at a load from 0.35 to 0.9."""
    size = math.sqrt(count) * rng.uniform(18, 26) * np.array([aspect, 1 / aspect]) ** 0.5
    x, y = rng.uniform(0, size, (count, 2)).T
    robots = table(
        ROBOT,
        count,
        x=x,
        y=y,
        speed=rng.uniform(0.6, 1.6, count),
        capability=rng.integers(1, 6, count),
        skills=(rng.random(count) < rng.uniform(0.5, 0.85)) | (np.arange(count) < 2),
        off_duty=NEVER,
    )
    cycle = 12.5 + 0.39 * size.sum() / robots["speed"].mean()  # work, and a task's driving
    tasks = TASKS_PER_ROBOT * count
    release = np.cumsum(rng.exponential(cycle / count / rng.uniform(0.35, 0.9), tasks))
    at, end = rng.uniform(0, size, (2, tasks, 2))
    if family.startswith("clustered"):
        at = np.where(rng.random((tasks, 1)) < rng.uniform(0, 0.15), at, clusters(size, tasks, rng))
    parking = NO_PARKING
    if family.endswith("parking"):
        parking = np.array(np.meshgrid(*(np.arange(4, side, 8.0) for side in size))).reshape(2, -1)
    rows = table(
        TASK,
        tasks,
        **ends(at, end),
        release=release,
        ready=release,
        work=rng.uniform(5, 20, tasks),
        difficulty=rng.integers(1, 11, tasks),
        skills=rng.random(tasks) < rng.uniform(0.1, 0.3),
    )
    return World(robots, rows, parking)


def clusters(size: Array, count: int, rng: np.random.Generator) -> Array:
    def centres() -> Array:
        spots = rng.uniform(0.1 * size, 0.9 * size, (rng.integers(2, 6), 2))
        shares = rng.integers(1, 4, len(spots))
        return rng.choice(spots, count, p=shares / shares.sum())

    at = centres()
    if rng.random() < 0.3:  # demand moves elsewhere half-way
        at[count // 2 :] = centres()[count // 2 :]
    spread = math.sqrt(size.prod()) * rng.uniform(0.03, 0.08)
    return (at + rng.normal(0, spread, at.shape)).clip(0, size)


def shifts(rng: np.random.Generator) -> World:
    """Couriers on short shifts in a town, and orders that are announced ahead.

    Demand rises and falls by the hour, and the roster follows it only roughly.
    """
    town, hours, count = 10_000.0, 12, int(rng.integers(50, 110))
    tasks = round(count * rng.uniform(3.2, 4.6))
    busy = np.convolve(rng.lognormal(0, rng.uniform(0.3, 1), hours + 1), [1, 1], "valid")

    def times(evenly: Array, by_hour: Array) -> Array:
        passed = np.r_[0, by_hour.cumsum()] / by_hour.sum()
        return 3600 * np.interp(evenly, passed, np.arange(hours + 1))

    roster = busy**0.8 * rng.lognormal(0, 0.2, hours)
    middle = (times(np.linspace(0, 1, count), roster) / 1800).round() * 1800 + 1800
    length = rng.integers(3, 9, count) * 1800.0
    on_duty, off_duty = np.maximum(0, middle - length / 2), middle + length / 2
    x, y = rng.normal(0, town * rng.uniform(0.25, 0.4), (2, count))
    robots = table(
        ROBOT, count, x=x, y=y, speed=5.3, capability=1, on_duty=on_duty, off_duty=off_duty
    )
    kitchens = rng.normal(0, town * rng.uniform(0.12, 0.22), (rng.integers(20, 80), 2))
    shares = rng.exponential(1, len(kitchens))
    at = rng.choice(kitchens, tasks, p=shares / shares.sum()) + rng.normal(0, 30, (tasks, 2))
    end = at + rng.normal(0, rng.uniform(1300, 1900), at.shape)
    release = np.sort(times(rng.random(tasks), busy))
    ready = release + rng.gamma(3, rng.uniform(220, 360), tasks)
    rows = table(TASK, tasks, **ends(at, end), release=release, ready=ready, work=480, difficulty=1)
    return World(robots, rows, NO_PARKING)


def paper_example(rng: np.random.Generator) -> World:
    """Example 1 of Mahmood et al.: ten agents, a hundred tasks, and nowhere to drive."""
    robots = table(ROBOT, 10, speed=1, capability=rng.integers(1, 6, 10), off_duty=NEVER)
    times, levels = np.arange(1.0, 101), rng.integers(1, 11, 100)
    tasks = table(TASK, 100, release=times, ready=times, work=0.5, difficulty=levels)
    return World(robots, tasks, NO_PARKING, weights_of(OBJECTIVES["reward"]))


def ends(at: Array, end: Array) -> dict[str, Array]:
    return {"x": at[:, 0], "y": at[:, 1], "end_x": end[:, 0], "end_y": end[:, 1]}
